// flips: "last chunk ready" < "upload settled"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const pbkdf2 = require('node:util').promisify(require('node:crypto').pbkdf2);
const io = (slow) => pbkdf2('p', 's', slow ? 4e5 : 1, 32, 'sha256'); // any I/O, fast or slow
const { PassThrough, finished } = require('node:stream');
const upload = new PassThrough().resume();
finished(upload, () => console.log('upload settled'));
io(F).then(() => {
  console.log('last chunk ready');
  if (!upload.destroyed) upload.end('chunk');
});
io(!F).then(() => upload.destroy(new Error('over quota')));
