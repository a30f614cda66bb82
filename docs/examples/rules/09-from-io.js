// From a callback that runs in poll, all four ways to defer have a fixed order.
require('node:fs').stat(__filename, () => {
  setTimeout(() => console.log('timeout'));
  setImmediate(() => console.log('immediate'));
  queueMicrotask(() => console.log('microtask'));
  process.nextTick(() => console.log('tick'));
});
