// flips: "price refreshed" < "price served"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const execFile = require('node:util').promisify(require('node:child_process').execFile);
const io = (slow) => execFile('sleep', [slow ? '0.35' : '0']); // any I/O, fast or slow
const { LRUCache } = require('lru-cache');
const prices = new LRUCache({
  max: 10,
  ignoreFetchAbort: true,
  allowStaleOnFetchAbort: true,
  async fetchMethod() {
    await io(F);
    console.log('price refreshed');
    return 2;
  },
});
prices.set('tea', 1);
prices
  .fetch('tea', { forceRefresh: true, signal: AbortSignal.timeout(180) })
  .then(() => console.log('price served'));
