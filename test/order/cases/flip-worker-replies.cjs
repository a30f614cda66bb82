// flips: "result a" < "result b"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const pbkdf2 = require('node:util').promisify(require('node:crypto').pbkdf2);
const io = (slow) => pbkdf2('p', 's', slow ? 4e5 : 1, 32, 'sha256'); // any I/O, fast or slow
const { Worker, isMainThread, parentPort } = require('node:worker_threads');
if (isMainThread) {
  const worker = new Worker(__filename);
  const pending = new Map();
  worker.on('message', (id) => pending.get(id)());
  const call = (id) =>
    new Promise((resolve) => {
      pending.set(id, resolve);
      worker.postMessage(id);
    }).then(() => console.log(`result ${id}`));
  Promise.all([call('a'), call('b')]).then(() => worker.terminate());
} else {
  parentPort.on('message', async (id) => {
    await io((id === 'a') === F);
    parentPort.postMessage(id);
  });
}
