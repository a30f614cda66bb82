// flips: "a loaded" < "b loaded"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 3e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const ioP = (slow) => new Promise((resolve) => io(slow, resolve));
const load = (name, slow) =>
  import(`data:text/javascript,${encodeURIComponent(`await globalThis.boot(${slow}) //${name}`)}`);
globalThis.boot = (slow) => ioP(slow);
load('a', F).then(() => console.log('a loaded'));
load('b', !F).then(() => console.log('b loaded'));
