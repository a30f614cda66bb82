// flips: "A" < "B"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 5e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const waiters = [];
const poll = (ms) =>
  new Promise((resolve) => {
    waiters.push(resolve);
    setTimeout(resolve, ms);
  });
setTimeout(() => console.log('A'), 50);
(async () => {
  await poll(50);
  console.log('B');
})();
io(!F, () => {
  for (const wake of waiters.splice(0)) wake('news');
});
