// flips: "A" < "B"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const waiters = [];
const poll = (ms) =>
  new Promise((resolve) => {
    waiters.push(resolve);
    setTimeout(resolve, ms);
  });
setTimeout(() => console.log('A'), 30);
poll(30).then(() => console.log('B'));
const bytes = require('node:crypto').randomBytes(F ? 1 : 2e7);
// Node wraps this callback, and so the trace has no name for it.
require('node:zlib').gzip(bytes, { chunkSize: 3e7 }, () => waiters.pop()());
