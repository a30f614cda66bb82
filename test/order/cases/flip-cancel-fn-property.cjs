// flips: "A" < "B"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 5e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
function later() {
  let cancel;
  const p = new Promise((res) => {
    const t = setTimeout(res, 60);
    cancel = () => {
      clearTimeout(t);
      res();
    };
  });
  p.cancel = cancel;
  return p;
}
setTimeout(() => console.log('A'), 60);
const p = later();
p.then(() => console.log('B'));
io(!F, p.cancel);
