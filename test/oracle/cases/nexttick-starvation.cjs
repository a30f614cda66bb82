// No nextTick in sight: a sink that finishes at once has its write callback deferred by nextTick.
const { Writable } = require('node:stream');
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
const sink = new Writable({
  write(_chunk, _enc, done) {
    done();
  },
});
let stop = false,
  sent = 0;
setTimeout(function deadline() {
  stop = true;
  console.log('deadline');
}, 5);
Promise.resolve().then(function bystander() {
  console.log('promise');
});
(function pump() {
  if (stop) return console.log('stopped');
  if (sent % 100 === 0) block(5); // stands in for real work
  if (++sent > 500) return console.log('hit-cap');
  sink.write('x', pump);
})();
console.log('pumping');
