// A chain of ticks holds back the microtask queue and the loop.
let steps = 0;
setTimeout(() => console.log(`timer after ${steps} steps`));
queueMicrotask(() => console.log(`microtask after ${steps} steps`));
process.nextTick(function step() {
  if (++steps < 1_000_000) process.nextTick(step);
});
