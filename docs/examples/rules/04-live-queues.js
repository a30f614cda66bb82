// A drain also runs what is added while it runs. The check phase does not.
setImmediate(() => {
  setImmediate(() => console.log('immediate from immediate'));
  process.nextTick(() => process.nextTick(() => console.log('tick from tick')));
  queueMicrotask(() => queueMicrotask(() => console.log('microtask from microtask')));
});
setImmediate(() => console.log('second immediate'));
