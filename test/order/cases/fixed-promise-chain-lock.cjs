// fixed: "A wrote" < "B read"
const fs = require('node:fs/promises');
let lock = Promise.resolve();
const locked = (fn) => (lock = lock.then(fn));
async function update(who) {
  await fs.stat(__filename);
  console.log(`${who} read`);
  await fs.stat(__filename);
  console.log(`${who} wrote`);
}
locked(() => update('A'));
locked(() => update('B'));
