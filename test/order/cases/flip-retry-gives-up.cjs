// flips: "database up" < "app starts"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const execFile = require('node:util').promisify(require('node:child_process').execFile);
const io = (slow) => execFile('sleep', [slow ? '0.35' : '0']); // any I/O, fast or slow
const retry = require('async-retry');
let up = false;
io(F).then(() => {
  up = true;
  console.log('database up');
});
async function connect() {
  if (!up) throw new Error('refused');
}
retry(connect, { retries: 4, minTimeout: 45, factor: 1, randomize: false })
  .catch(() => console.log('running without it'))
  .then(() => console.log('app starts'));
