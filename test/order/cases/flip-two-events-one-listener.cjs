// flips: "A" < "B"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 5e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const e = new (require('node:events'))();
const end = () => {
  e.off('done', end);
  e.off('cancel', end);
  console.log('B');
};
e.on('done', end);
e.on('cancel', end);
io(F, () => {
  console.log('A');
  e.emit('done');
});
io(!F, () => e.emit('cancel'));
