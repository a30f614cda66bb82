// The first line of each case is replaced by the imports of one runner; see ../support.js.
const turn = () => new Promise((resolve) => setImmediate(resolve));
let release;
const released = new Promise((resolve) => {
  release = resolve;
});
let hasLoopTurned = false;
let tries = 0;

it('fails', () => {
  setImmediate(() => {
    hasLoopTurned = true;
  });
  throw new Error('its own error');
});

it('follows a failure at once', () => assert.equal(hasLoopTurned, false));

it('skips itself', ({ skip }) => {
  released.then(function resume() {});
  skip();
});

it('has a last hook that throws', ({ onTestFinished }) => {
  onTestFinished(() => assert.fail('in the hook'));
});

it.fails('fails as it should', { retry: 1 }, () => assert.fail('expected'));

retried('flaky', async () => {
  if (tries++ === 0) await turn().then(() => assert.fail('at first'));
});

retried('fails twice', () => assert.fail('again'));

timed('hangs', 50, async () => {
  release();
  await new Promise(() => {}); // for ever
});

describe('stuck', () => {
  timedHook(50, async () => {
    await new Promise(() => {}); // in a hook
  });
  it('never begins', () => {});
});
