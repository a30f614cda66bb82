// flips: "A" < "B"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const e = new (require('node:events'))();
const spin = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
e.once('go', () => {});
setImmediate(() => e.emit('go'));
setTimeout(() => {
  e.once('go', () => console.log('B'));
  setImmediate(() => {
    console.log('A');
    e.emit('go');
  });
}, 50);
if (F) spin(60);
