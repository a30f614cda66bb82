// flips: "idle" < "report"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 3e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const idle = setTimeout(() => {
  if (!idle.seen) console.log('idle');
  idle.seen = true;
}, 60);
setTimeout(() => console.log('report'), 60);
io(!F, () => idle.refresh());
