// fixed: "limit 1 done" < "limit 2 starts"; "lock 1 done" < "lock 2 starts"
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 3e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const ioP = (slow) => new Promise((resolve) => io(slow, resolve));
const limit = require('p-limit').default(1);
const mutex = new (require('async-mutex').Mutex)();
for (const n of [1, 2]) {
  limit(async () => {
    console.log(`limit ${n} starts`);
    await ioP(0);
    console.log(`limit ${n} done`);
  });
  mutex.runExclusive(async () => {
    console.log(`lock ${n} starts`);
    await ioP(0);
    console.log(`lock ${n} done`);
  });
}
