// After a handled uncaught exception the pending tick and promise do not run straight away.
process.on('uncaughtException', function survive() {
  console.log('uncaughtException');
});
setImmediate(function first() {
  console.log('first');
  process.nextTick(function firstTick() {
    console.log('first:tick');
  });
  Promise.resolve().then(function firstThen() {
    console.log('first:then');
  });
  throw new Error('oops');
});
setImmediate(function second() {
  console.log('second');
});
