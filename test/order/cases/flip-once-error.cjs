// flips: "A" < "B"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 5e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const { once, EventEmitter } = require('node:events');
const e = new EventEmitter();
e.on('error', () => {});
once(e, 'done')
  .catch(() => {})
  .then(() => console.log('B'));
io(F, () => {
  console.log('A');
  e.emit('done');
});
io(!F, () => e.emit('error', new Error('x')));
