// flips: "A" < "B"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 5e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const w = new (require('node:stream').Writable)({
  write(_c, _e, cb) {
    io(F, () => cb());
  },
});
w.on('close', () => console.log('B'));
w.write('x', () => console.log('A'));
setTimeout(() => w.destroy(), 60);
