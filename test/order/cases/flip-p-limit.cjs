// flips: "job 1 done" < "job 3 starts"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 3e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const ioP = (slow) => new Promise((resolve) => io(slow, resolve));
const limit = require('p-limit').default(2);
limit(async () => {
  await ioP(F);
  console.log('job 1 done');
});
limit(async () => {
  await ioP(!F);
  console.log('job 2 done');
});
limit(async () => console.log('job 3 starts'));
