// flips: "upload done" < "cleanup"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 3e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const ioP = (slow) => new Promise((resolve) => io(slow, resolve));
async function upload() {
  await ioP(F);
  console.log('upload done');
}
async function validate() {
  await ioP(!F);
  throw new Error('invalid');
}
(async () => {
  try {
    await Promise.all([upload(), validate()]);
  } catch {
    console.log('cleanup');
  }
})();
