// flips: "write accepted" < "next turn"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const execFile = require('node:util').promisify(require('node:child_process').execFile);
const io = (slow) => execFile('sleep', [slow ? '0.35' : '0']); // any I/O, fast or slow
// A transform takes a write only once its readable side has asked for a chunk.
const { readable, writable } = new TransformStream();
io(F).then(() => readable.getReader().read());
setTimeout(async () => {
  setImmediate(() => console.log('next turn'));
  await writable.getWriter().write('chunk');
  console.log('write accepted');
}, 180);
