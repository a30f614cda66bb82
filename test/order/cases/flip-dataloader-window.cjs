// flips: "asks for user 2" < "has user 1"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const execFile = require('node:util').promisify(require('node:child_process').execFile);
const io = (slow) => execFile('sleep', [slow ? '0.35' : '0']); // any I/O, fast or slow
const DataLoader = require('dataloader');
const users = new DataLoader(async (ids) => ids, {
  batchScheduleFn: (run) => setTimeout(run, 180),
});
users.load(1).then(() => console.log('has user 1'));
io(F).then(() => {
  console.log('asks for user 2');
  return users.load(2);
});
