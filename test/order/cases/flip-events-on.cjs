// flips: "got job" < "tick over"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 3e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const { on, EventEmitter } = require('node:events');
const bus = new EventEmitter();
const jobs = on(bus, 'job');
io(F, () => bus.emit('job'));
setTimeout(async () => {
  setImmediate(() => console.log('tick over'));
  for await (const _job of jobs) {
    console.log('got job');
    break;
  }
}, 60);
