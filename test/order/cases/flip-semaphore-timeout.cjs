// flips: "A" < "B"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 5e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const waiters = [];
const release = () => waiters.shift()?.();
const acquire = (ms) =>
  new Promise((res, rej) => {
    waiters.push(res);
    setTimeout(() => {
      console.log('A');
      rej(new Error('timeout'));
    }, ms);
  });
acquire(60)
  .catch(() => {})
  .then(() => console.log('B'));
io(!F, release);
