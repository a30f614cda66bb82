// The first line of each case is replaced by the imports of one runner; see ../support.js.
retried('flaky', async () => {
  const isRetry = fs.existsSync('tried');
  fs.writeFileSync('tried', '');
  const order = [];
  await new Promise((resolve) => {
    const arrive = (name) => order.push(name) === 2 && resolve();
    setTimeout(function load() { arrive('load'); }, isRetry ? 1 : 200);
    setTimeout(function render() { arrive('render'); }, isRetry ? 200 : 1);
  });
  assert.deepEqual(order, ['load', 'render']);
});
