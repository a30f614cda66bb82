// A batching loader that dispatches from "promise, then nextTick".
let keys = null;
function load(key) {
  console.log(`load:${key}`);
  if (!keys) {
    keys = [];
    Promise.resolve().then(function arm() {
      process.nextTick(function dispatch() {
        console.log(`batch:${keys.join('+')}`);
        keys = null;
      });
    });
  }
  keys.push(key);
}
const cachedCheck = async () => {
  await null;
  await null;
};
const tickCheck = () => new Promise((resolve) => process.nextTick(resolve));
const slowCheck = () => new Promise((resolve) => setImmediate(resolve));
setImmediate(function request() {
  Promise.resolve().then(function resolvers() {
    load('a');
    cachedCheck().then(function fieldB() {
      load('b');
    });
    tickCheck().then(function fieldC() {
      load('c');
    });
    slowCheck().then(function fieldD() {
      load('d');
    });
    slowCheck().then(function fieldE() {
      load('e');
    });
  });
});
