// fixed: "job posted" < "got progress"; "got progress" < "got result"; "got result" < "worker exited"
const fs = require('node:fs/promises');
// Unrelated work in flight.
const beat = setInterval(() => fs.stat('.'), 2);
fs.readdir('.').then(() => setTimeout(clearInterval, 100, beat));

const { Worker } = require('node:worker_threads');
const source = `
  const { parentPort } = require('node:worker_threads');
  parentPort.once('message', () => {
    parentPort.postMessage('progress');
    setTimeout(() => parentPort.postMessage('result'), 5);
  });`;
const worker = new Worker(source, { eval: true });
worker.on('message', (text) => console.log(`got ${text}`));
worker.on('exit', () => console.log('worker exited'));
fs.stat(__filename).then(() => {
  console.log('job posted');
  worker.postMessage('job');
});
