// flips: "job 1 done" < "job 3 starts"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 3e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const ioP = (slow) => new Promise((resolve) => io(slow, resolve));
const queue = new (require('p-queue').default)({ concurrency: 2 });
queue.add(async () => {
  await ioP(F);
  console.log('job 1 done');
});
queue.add(async () => {
  await ioP(!F);
  console.log('job 2 done');
});
queue.add(async () => console.log('job 3 starts'));
