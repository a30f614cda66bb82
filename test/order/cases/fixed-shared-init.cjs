// fixed: "user 1" < "user 2"; "init done" < "user 2"
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 3e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const ioP = (slow) => new Promise((resolve) => io(slow, resolve));
const ready = ioP(0).then(() => console.log('init done'));
async function use(n) {
  await ready;
  console.log(`user ${n}`);
}
use(1);
setImmediate(use, 2);
