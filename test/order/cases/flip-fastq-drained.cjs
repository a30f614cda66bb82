// flips: "late job done" < "queue drained"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const execFile = require('node:util').promisify(require('node:child_process').execFile);
const io = (slow) => execFile('sleep', [slow ? '0.35' : '0']); // any I/O, fast or slow
const { setTimeout: sleep } = require('node:timers/promises');
const queue = require('fastq').promise(async ({ name, ms }) => {
  await sleep(ms);
  console.log(`${name} job done`);
}, 1);
queue.push({ name: 'first', ms: 180 });
io(F).then(() => queue.push({ name: 'late', ms: 1 }));
queue.drained().then(() => console.log('queue drained'));
