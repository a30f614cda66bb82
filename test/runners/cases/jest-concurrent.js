// The first line of each case is replaced by the imports of one runner; see ../support.js.
const turn = () => new Promise((resolve) => setImmediate(resolve));
const steps = [];
let release;
const released = new Promise((resolve) => {
  release = resolve;
});

mocks.retryTimes(1);
after(() => fs.writeFileSync('steps.json', JSON.stringify(steps)));

describe('serial', () => {
  afterEach(() => process.env.IS_TRACED && assertOrder('began', 'ended'));
  it('takes its time', async () => {
    mark('began');
    for (let i = 0; i < 5; i++) await turn().then(() => steps.push('serial'));
    release();
    await turn();
    mark('ended');
  });
});

it.concurrent('is done before its turn', async () => {
  steps.push('early');
  released.then(function late() {});
});

it.concurrent('throws', async () => {
  await new Promise((resolve) => setImmediate(function prepare() {}) && setImmediate(resolve));
  steps.push('throws');
  throw new Error('its own error');
});

it.concurrent('throws at once', () => assert.fail('at once'));

it.concurrent('hangs', async () => {
  await new Promise(() => {}); // for ever
}, 50);

it.concurrent
  .failing('fails as it should', async () => assert.fail('expected'));

it.concurrent
  .skip('is skipped', async () => steps.push('skipped'));

it.concurrent.each([1, 2, 3, 4])('waits in the queue %i', async (n) => {
  await turn();
  steps.push(n);
});

it.concurrent('returns a thenable', () => ({
  // biome-ignore lint/suspicious/noThenProperty: A query builder runs once for each `then`.
  then: (resolve) => resolve(void steps.push('then')),
}));
