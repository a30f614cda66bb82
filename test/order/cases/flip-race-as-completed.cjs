// flips: "A" < "B"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 5e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const wait = (slow) => new Promise((r) => io(slow, r));
const ps = [wait(F).then(() => 'A'), wait(!F).then(() => 'B')];
const set = new Set(
  ps.map((p) => {
    const q = p.then((v) => {
      set.delete(q);
      return v;
    });
    return q;
  }),
);
(async () => {
  while (set.size) console.log(await Promise.race(set));
})();
