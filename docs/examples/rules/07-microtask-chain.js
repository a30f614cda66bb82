// A chain of microtasks holds back the loop, and the ticks that were queued after it began.
let steps = 0;
setTimeout(() => console.log(`timer after ${steps} steps`));
process.nextTick(() => console.log(`early tick after ${steps} steps`));
queueMicrotask(function step() {
  if (steps === 0) process.nextTick(() => console.log(`late tick after ${steps} steps`));
  if (++steps < 1_000_000) queueMicrotask(step);
});
