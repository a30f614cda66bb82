// fixed: "a leaves" < "b enters"; "b leaves" < "c enters"
const fs = require('node:fs/promises');
// Unrelated work in flight.
const beat = setInterval(() => fs.stat('.'), 2);
fs.readdir('.').then(() => setTimeout(clearInterval, 100, beat));

const lock = new (require('async-sema').Sema)(1);
async function update(who) {
  await lock.acquire();
  try {
    console.log(`${who} enters`);
    await fs.readFile(__filename);
    console.log(`${who} leaves`);
  } finally {
    lock.release();
  }
}
for (const who of ['a', 'b', 'c']) update(who);
