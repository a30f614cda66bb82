// flips: "A" < "B"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 5e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
let t;
const deadline = {
  // biome-ignore lint/suspicious/noThenProperty: a thenable is the case
  then(r) {
    t = setTimeout(r, 80);
  },
};
const work = new Promise((r) =>
  io(F, () => {
    console.log('A');
    r();
  }),
);
Promise.race([work, deadline]).then(() => {
  clearTimeout(t);
  console.log('B');
});
