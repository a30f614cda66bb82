// fixed: "loaded" < "a served"; "loaded" < "b served"; "a served" < "cache hit"
const fs = require('node:fs/promises');
// Unrelated work in flight.
(async () => {
  for (let i = 0; i < 30; i++) await fs.readdir('.');
})();

const { LRUCache } = require('lru-cache');
const files = new LRUCache({
  max: 10,
  async fetchMethod(name) {
    const text = await fs.readFile(name, 'utf8');
    console.log('loaded');
    return text;
  },
});
const serve = (who) => files.fetch(__filename).then(() => console.log(`${who} served`));
Promise.all([serve('a'), serve('b')])
  .then(() => files.fetch(__filename))
  .then(() => console.log('cache hit'));
