// flips: "query 1 done" < "query 3 starts"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const pbkdf2 = require('node:util').promisify(require('node:crypto').pbkdf2);
const io = (slow) => pbkdf2('p', 's', slow ? 4e5 : 1, 32, 'sha256'); // any I/O, fast or slow
const factory = { create: async () => ({}), destroy: async () => {} };
const pool = require('generic-pool').createPool(factory, { max: 2 });
const query = (n, slow) =>
  pool.use(async () => {
    console.log(`query ${n} starts`);
    await io(slow);
    console.log(`query ${n} done`);
  });
Promise.all([query(1, F), query(2, !F), query(3, false)])
  .then(() => pool.drain())
  .then(() => pool.clear());
