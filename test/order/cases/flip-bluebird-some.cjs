// flips: "replica b acked" < "quorum"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const pbkdf2 = require('node:util').promisify(require('node:crypto').pbkdf2);
const io = (slow) => pbkdf2('p', 's', slow ? 4e5 : 1, 32, 'sha256'); // any I/O, fast or slow
const Bluebird = require('bluebird');
const replicate = (name, slow) =>
  Bluebird.resolve(io(slow)).tap(() => console.log(`replica ${name} acked`));
Bluebird.some([replicate('a', false), replicate('b', F), replicate('c', !F)], 2).then(() =>
  console.log('quorum'),
);
