// The first line of each case is replaced by the imports of one runner; see ../support.js.
retried('flaky', async () => {
  const isRetry = fs.existsSync('tried');
  fs.writeFileSync('tried', '');
  const order = [];
  await new Promise((resolve) => {
    const load = () => order.push('load') === 2 && resolve();
    const render = () => order.push('render') === 2 && resolve();
    console.error(`started at ${performance.now()}`);
    setTimeout(load, isRetry ? 1 : 200);
    setTimeout(render, isRetry ? 200 : 1);
  });
  assert.deepEqual(order, ['load', 'render']);
});
