setTimeout(() => console.log('timeout'), 10);
setImmediate(() => console.log('immediate'));
Promise.resolve().then(() => console.log('promise'));
process.nextTick(function flush() {
  console.log('tick');
});
console.log('start');
