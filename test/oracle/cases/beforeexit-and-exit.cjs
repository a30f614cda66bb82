// Which kinds of deferred work still run, or revive the loop, during shutdown.
let round = 0;
process.on('beforeExit', function flush() {
  const n = ++round;
  console.log(`beforeExit${n}`);
  if (n === 1)
    setImmediate(function revive() {
      console.log('immediate');
    });
  Promise.resolve().then(function flushed() {
    console.log(`then${n}`);
  });
  process.nextTick(function ticked() {
    console.log(`tick${n}`);
  });
});
process.on('exit', function bye() {
  console.log('exit');
  process.nextTick(function lostTick() {
    console.log('exit:tick');
  });
  setImmediate(function lostImmediate() {
    console.log('exit:immediate');
  });
  Promise.resolve().then(function lastThen() {
    console.log('exit:then');
  });
});
