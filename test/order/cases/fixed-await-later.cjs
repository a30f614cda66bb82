// fixed: "a" < "both"; "b" < "both"
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 3e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const ioP = (slow) => new Promise((resolve) => io(slow, resolve));
(async () => {
  const a = ioP(1).then(() => console.log('a'));
  const b = ioP(0).then(() => console.log('b'));
  await a;
  await b;
  console.log('both');
})();
