// The same async factory is safe from a microtask and fatal from a plain callback.
const { Readable } = require('node:stream');
async function openSource() {
  const source = new Readable({ read() {} });
  source.destroy(new Error('refused')); // 'error' is emitted from a nextTick
  return source;
}
async function use(who) {
  const source = await openSource();
  source.on('error', function onError() {
    console.log(`${who}:handled`);
  });
  console.log(`${who}:listening`);
}
process.on('uncaughtException', function crash() {
  console.log('uncaughtException');
});
Promise.resolve().then(function fromPromise() {
  use('from-promise');
});
setTimeout(function fromTimer() {
  use('from-timer');
}, 5);
