// node -r looptrace/node-test --test. Right: the server of line 3 is reported as what keeps the run alive.
require('node:test').test('forgets to close its server', async () => {
  await new Promise((r) => require('node:http').createServer().listen(0, '127.0.0.1', r));
});
