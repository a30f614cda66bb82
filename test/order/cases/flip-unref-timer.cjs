// flips: "metrics sampled" < "final flush"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const execFile = require('node:util').promisify(require('node:child_process').execFile);
const io = (slow) => execFile('sleep', [slow ? '0.35' : '0']); // any I/O, fast or slow
setTimeout(() => console.log('metrics sampled'), 180).unref();
io(!F);
process.once('beforeExit', () => {
  console.log('final flush');
  setTimeout(() => {}, 190);
});
