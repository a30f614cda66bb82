// flips: "query done" < "caller continues"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 3e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const ioP = (slow) => new Promise((resolve) => io(slow, resolve));
const withTimeout = (work, ms) =>
  new Promise((resolve, reject) => {
    const timer = setTimeout(reject, ms, new Error('timeout'));
    work.then((value) => {
      clearTimeout(timer);
      resolve(value);
    }, reject);
  });
(async () => {
  try {
    await withTimeout(
      ioP(F).then(() => console.log('query done')),
      100,
    );
  } catch {}
  console.log('caller continues');
})();
