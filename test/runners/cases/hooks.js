// The first line of each case is replaced by the imports of one runner; see ../support.js.
describe('stuck', () => {
  let farOff;
  timedHook(50, async () => {
    farOff = setTimeout(function connect() {}, 600_000);
    await new Promise(() => {});
  });
  after(() => clearTimeout(farOff));
  it('never begins', () => {});
});
