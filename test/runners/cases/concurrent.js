// The first line of each case is replaced by the imports of one runner; see ../support.js.
const turn = () => new Promise((resolve) => setImmediate(resolve));
let release;
const released = new Promise((resolve) => {
  release = resolve;
});

concurrently((it) => {
  it('first', async () => {
    await turn();
    mark('a');
    await turn();
    mark('b');
    await turn();
    assertOrder('a', 'b');
  });

  it('second', async () => {
    await turn();
    mark('b');
    await turn();
    mark('a');
    await turn();
    assertOrder('b', 'a');
  });

  it('careless', async () => {
    released.then(function late() {});
  });

  it('slow', async () => {
    for (let i = 0; i < 20; i++) await turn();
    release();
    await turn();
    assert.fail();
  });
});
