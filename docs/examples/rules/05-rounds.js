// A tick that a microtask queues waits for all microtasks, and then starts another round.
setImmediate(() => console.log('immediate'));
queueMicrotask(() => {
  process.nextTick(() => {
    console.log('tick');
    queueMicrotask(() => console.log('microtask of round 2'));
  });
  queueMicrotask(() => console.log('microtask of round 1'));
});
