// flips: "mirror a answered" < "download starts"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 3e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
new Promise((resolve) => {
  io(F, () => {
    console.log('mirror a answered');
    resolve();
  });
  io(!F, () => {
    console.log('mirror b answered');
    resolve();
  });
}).then(() => console.log('download starts'));
