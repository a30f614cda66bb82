// flips: "A" < "B"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 5e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const e = new (require('node:events'))();
for (let i = 0; i < 1100; i++) {
  e.once(`reply:${i}`, () => {});
  e.emit(`reply:${i}`);
}
e.once('go', () => console.log('B'));
io(F, () => {
  console.log('A');
  e.emit('go');
});
io(!F, () => {
  e.emit('go');
});
