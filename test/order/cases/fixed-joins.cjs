// fixed: "a" < "all"; "b" < "all"; "c" < "counted"; "d" < "counted"; "e" < "settled"
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 3e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const ioP = (slow) => new Promise((resolve) => io(slow, resolve));
(async () => {
  await Promise.all([ioP(0).then(() => console.log('a')), ioP(1).then(() => console.log('b'))]);
  console.log('all');
  await require('async').parallel([
    (cb) =>
      io(0, () => {
        console.log('c');
        cb();
      }),
    (cb) =>
      io(1, () => {
        console.log('d');
        cb();
      }),
  ]);
  console.log('counted');
  await Promise.allSettled([
    ioP(0).then(() => {
      console.log('e');
      throw 1;
    }),
    ioP(1),
  ]);
  console.log('settled');
})();
