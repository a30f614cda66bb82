// flips: "a fails" < "caught"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 3e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const ioP = (slow) => new Promise((resolve) => io(slow, resolve));
async function step(name, slow) {
  await ioP(slow);
  console.log(`${name} fails`);
  throw new Error(name);
}
(async () => {
  try {
    await Promise.all([step('a', F), step('b', !F)]);
  } catch {
    console.log('caught');
  }
})();
