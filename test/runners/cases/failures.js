// The first line of each case is replaced by the imports of one runner; see ../support.js.
const never = new Promise(() => {});
const { readFileSync, writeFileSync } = fs;
let farOff;

afterEach(() => {
  Object.assign(fs, { readFileSync, writeFileSync });
  realTimers();
  farOff?.close();
});

it('fails with fs stubbed', () => {
  fs.readFileSync = fs.writeFileSync = () => 'stubbed';
  throw new Error('with stubs');
});

it('passes', async () => {
  await new Promise(setImmediate);
});

it('fails', async () => {
  mark('began');
  mark('and went on');
  setImmediate(function retry() {
    process.nextTick(function flush() {
      mark('flushed');
      console.error('logged');
    });
  });
  await new Promise((resolve) => setImmediate(resolve));
  throw new Error('the test’s own error');
});

it('starves', async () => {
  setTimeout(function victim() {}, 1);
  const end = Date.now() + 300;
  await new Promise((resolve) => {
    (function step() {
      if (Date.now() < end) process.nextTick(step);
      else setTimeout(resolve, 5);
    })();
  });
  assert.fail();
});

timed('hangs', 50, async () => {
  farOff = setTimeout(function giveUp() {}, 600_000);
  await never; // for ever
});

timed('forgets the clock', 50, async (...args) => {
  farOff = setTimeout(() => {}, 600_000);
  fakeTimers(...args);
  await new Promise((resolve) => setTimeout(resolve, 5));
});
