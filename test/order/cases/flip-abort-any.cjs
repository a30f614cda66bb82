// flips: "user cancels" < "polling stops"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const pbkdf2 = require('node:util').promisify(require('node:crypto').pbkdf2);
const io = (slow) => pbkdf2('p', 's', slow ? 4e5 : 1, 32, 'sha256'); // any I/O, fast or slow
const { setTimeout: sleep } = require('node:timers/promises');
const user = new AbortController();
const shutdown = new AbortController();
io(F).then(() => {
  console.log('user cancels');
  user.abort();
});
io(!F).then(() => shutdown.abort());
const signal = AbortSignal.any([user.signal, shutdown.signal]);
sleep(60_000, null, { signal }).catch(() => console.log('polling stops'));
