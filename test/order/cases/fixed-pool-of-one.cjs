// fixed: "connected" < "query 1 starts"; "query 1 done" < "query 2 starts"; "query 2 done" < "connection closed"
const fs = require('node:fs/promises');
// Unrelated work in flight.
(async () => {
  for (let i = 0; i < 30; i++) await fs.readdir('.');
})();

const factory = {
  async create() {
    await fs.stat(__filename);
    console.log('connected');
    return {};
  },
  destroy: async () => console.log('connection closed'),
};
const pool = require('generic-pool').createPool(factory, { max: 1 });
const query = (n) =>
  pool.use(async () => {
    console.log(`query ${n} starts`);
    await fs.readFile(__filename);
    console.log(`query ${n} done`);
  });
Promise.all([query(1), query(2)])
  .then(() => pool.drain())
  .then(() => pool.clear());
