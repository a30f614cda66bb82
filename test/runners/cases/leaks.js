// The first line of each case is replaced by the imports of one runner; see ../support.js.
let release;
const released = new Promise((resolve) => {
  release = resolve;
});
const until = async (condition) => {
  while (!condition()) await new Promise((resolve) => setTimeout(resolve, 2));
};
const seen = new Set();
let isLastTest = false;
let interval;
let answer;
let reader;

const server = http.createServer((_request, response) => {
  answer = response;
});
before(() => new Promise((resolve) => server.listen(0, '127.0.0.1', resolve)));
after(() => server.close());

it('leaves a continuation', () => {
  released.then(function resume() {});
});

it('leaves an interval', () => {
  interval = setInterval(function poll() {
    if (isLastTest) seen.add('interval');
  }, 2);
});

it('leaves immediates', () => {
  (function spin() {
    if (!isLastTest) setImmediate(spin);
  })();
});

it('leaves a read', () => {
  child.execFileSync('mkfifo', [`${process.pid}.fifo`]);
  fs.readFile(`${process.pid}.fifo`, () => seen.add('read'));
});

it('leaves a request', async () => {
  const options = { host: '127.0.0.1', port: server.address().port, agent: false };
  http.get(options, (response) => seen.add('response') && response.resume());
  await until(() => answer);
});

it('leaves a child', () => {
  reader = child.execFile('cat', () => seen.add('exit'));
});

it('leaves a far timer', () => {
  setTimeout(function expire() {}, 1500);
});

it('is disturbed', async () => {
  isLastTest = true;
  release();
  answer.end();
  reader.stdin.end();
  await fs.promises.writeFile(`${process.pid}.fifo`, 'x');
  await until(() => seen.size === 4);
  clearInterval(interval);
});
