// fixed: "attempt 1" < "backing off 1"; "backing off 1" < "attempt 2"; "attempt 2" < "attempt 3"; "attempt 3" < "succeeded"
const fs = require('node:fs/promises');
// Unrelated work in flight.
const beat = setInterval(() => fs.stat('.'), 2);
fs.readdir('.').then(() => setTimeout(clearInterval, 100, beat));

async function send(_bail, attempt) {
  await fs.stat(__filename);
  console.log(`attempt ${attempt}`);
  if (attempt < 3) throw new Error('busy');
}
const onRetry = (_error, attempt) => console.log(`backing off ${attempt}`);
require('async-retry')(send, { retries: 3, minTimeout: 5, onRetry }).then(() =>
  console.log('succeeded'),
);
