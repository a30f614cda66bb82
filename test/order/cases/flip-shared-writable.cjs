// flips: "a flushed" < "b flushed"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 3e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const { Writable } = require('node:stream');
const log = new Writable({
  write(_chunk, _, done) {
    setTimeout(done, 1200);
  },
});
io(F, () => log.write('a', () => console.log('a flushed')));
io(!F, () => log.write('b', () => console.log('b flushed')));
