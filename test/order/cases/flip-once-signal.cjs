// flips: "ready emitted" < "wait over"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 3e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const { once, EventEmitter } = require('node:events');
const db = new EventEmitter();
io(F, () => {
  console.log('ready emitted');
  db.emit('ready');
});
(async () => {
  await once(db, 'ready', { signal: AbortSignal.timeout(60) }).catch(() => {});
  console.log('wait over');
})();
