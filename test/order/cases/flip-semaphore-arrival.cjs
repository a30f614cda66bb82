// flips: "a leaves" < "b enters"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const pbkdf2 = require('node:util').promisify(require('node:crypto').pbkdf2);
const io = (slow) => pbkdf2('p', 's', slow ? 4e5 : 1, 32, 'sha256'); // any I/O, fast or slow
const { setTimeout: sleep } = require('node:timers/promises');
// Whoever arrives first takes the lock, and its release wakes the other.
const lock = new (require('async-sema').Sema)(1);
async function update(who, slow) {
  await io(slow);
  await lock.acquire();
  console.log(`${who} enters`);
  await sleep(200);
  console.log(`${who} leaves`);
  lock.release();
}
update('a', F);
update('b', !F);
