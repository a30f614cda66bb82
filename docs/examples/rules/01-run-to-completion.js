// A callback runs to its end before any tick or microtask that it queued.
setImmediate(() => {
  console.log('enter');
  process.nextTick(() => console.log('tick'));
  queueMicrotask(() => console.log('microtask'));
  console.log('leave');
});
