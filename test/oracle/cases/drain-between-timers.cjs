// Code written for Node <= 10 expected both jobs to land in one flush.
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
let queue = [];
function add(job) {
  console.log(`add:${job}`);
  if (queue.push(job) === 1)
    Promise.resolve().then(function flush() {
      console.log(`flush:${queue.join('+')}`);
      queue = [];
    });
}
setTimeout(function timerA() {
  add('a');
}, 2);
setTimeout(function timerB() {
  add('b');
}, 2);
setImmediate(function immC() {
  add('c');
});
setImmediate(function immD() {
  add('d');
});
block(10); // both timers are due in the same timers pass
