// flips: "a has a page" < "b has a page"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const pbkdf2 = require('node:util').promisify(require('node:crypto').pbkdf2);
const io = (slow) => pbkdf2('p', 's', slow ? 4e5 : 1, 32, 'sha256'); // any I/O, fast or slow
const { setTimeout: sleep } = require('node:timers/promises');
// Calls of next() queue up, so the second consumer is resumed right behind the first.
async function* paginate() {
  await sleep(300);
  yield 1;
  yield 2;
}
const pages = paginate();
async function consume(who, slow) {
  await io(slow);
  await pages.next();
  console.log(`${who} has a page`);
}
consume('a', F);
consume('b', !F);
