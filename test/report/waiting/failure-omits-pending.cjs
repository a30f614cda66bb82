// node -r looptrace/node-test --test. Right: the failure's annotation says that onSaved was still pending.
const { test } = require('node:test'); const assert = require('node:assert'); const crypto = require('node:crypto');
test('saved', async () => {
  let saved = false;
  setTimeout(function flush() { crypto.pbkdf2('a', 'b', 2e6, 32, 'sha256', function onSaved() { saved = true; }); }, 5);
  await new Promise((r) => setTimeout(r, 30));
  assert.ok(saved);
});
