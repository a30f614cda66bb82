// flips: "A" < "B"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 5e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const fs = require('node:fs');
const out = fs.createWriteStream('/tmp/adv-work/o3.tmp');
io(F, () => {
  console.log('A');
  out.end('x');
});
setTimeout(() => out.destroy(new Error('timeout')), 60);
new Promise((res, rej) => out.on('finish', res).on('error', rej))
  .catch(() => {})
  .then(() => console.log('B'));
