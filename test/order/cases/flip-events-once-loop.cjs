// flips: "A" < "B"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 5e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const { EventEmitter, once } = require('node:events');
const e = new EventEmitter();
(async () => {
  for (let i = 0; i < 2; i++) console.log((await once(e, 'job'))[0]);
})();
io(F, () => e.emit('job', 'A'));
io(!F, () => e.emit('job', 'B'));
