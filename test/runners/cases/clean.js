// The first line of each case is replaced by the imports of one runner; see ../support.js.
const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
let heartbeat;
let cleanedUp;
let server;

before(() => {
  heartbeat = setInterval(() => Promise.resolve().then(() => {}), 1);
});
beforeEach(() => {
  setTimeout(() => {}, 8);
});
afterEach(() => {
  realTimers();
  cleanedUp?.close();
});
after(async () => {
  clearInterval(heartbeat);
  server.closeAllConnections();
  await new Promise((resolve) => server.close(resolve));
});

/** A fixture that the first test to need it starts. */
async function ask() {
  if (!server) {
    server = http.createServer((_request, response) => setImmediate(() => response.end('ok')));
    await new Promise((resolve) => server.listen(0, '127.0.0.1', resolve));
  }
  return (await fetch(`http://127.0.0.1:${server.address().port}`)).text();
}

it('starts the shared server', async () => assert.equal(await ask(), 'ok'));

it('starts housekeeping', () => {
  const sweeper = setInterval(() => process.nextTick(() => fs.stat('.', () => {})), 20).unref();
  setTimeout(() => clearInterval(sweeper), 50).unref();
  (async () => {
    for (let i = 0; i < 3; i++) await new Promise((resolve) => setTimeout(resolve, 20).unref());
  })();
});

it('leaves a timer to its hook', () => {
  cleanedUp = setTimeout(() => {}, 600_000);
});

it('logs', () => console.error('a line'));

it('reads a stream to its end', () =>
  new Promise((resolve) => fs.createReadStream('package.json').on('end', resolve).resume()));

it('kills its child', () => {
  child.spawn('cat').kill();
});

it('gives up connecting', () => {
  const { port } = server.address();
  net.connect(port, 'localhost').destroy();
  const socket = net.connect(port, '127.0.0.1');
  return new Promise((resolve) => process.nextTick(() => resolve(void socket.destroy())));
});

it('uses fake timers', (...args) => {
  fakeTimers(...args);
  setTimeout(() => mark('second'), 2000);
  setTimeout(() => mark('first'), 1000);
  setTimeout(() => {}, 9000);
  advance(args[0], 2000);
  assertOrder('first', 'second');
});

it('uses the shared server', async () => {
  await sleep(70);
  assert.equal(await ask(), 'ok');
});
