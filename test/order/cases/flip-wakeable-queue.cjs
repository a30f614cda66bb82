// flips: "A" < "B"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 5e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const q = [];
let wake;
(async () => {
  for (let i = 0; i < 2; i++) {
    while (!q.length) await new Promise((r) => (wake = r));
    console.log(q.shift());
  }
})();
io(F, () => {
  q.push('A');
  wake();
});
io(!F, () => {
  q.push('B');
  wake();
});
