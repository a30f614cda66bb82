// A retry loop on a breaker that rejects at once never lets the reset timer run.
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
let open = true;
async function call() {
  if (open) throw new Error('open');
}
setTimeout(function reset() {
  open = false;
  console.log('breaker-reset');
}, 5);
(async function retryLoop() {
  console.log('retrying');
  for (let n = 0; n < 500; n++) {
    if (n % 100 === 0) block(5); // stands in for real work
    try {
      await call();
      return console.log('succeeded');
    } catch {}
  }
  console.log('gave-up');
})();
