'use strict';
// One of every kind of callback and task, each with the place that Node's rules give it.

const { AsyncResource } = require('node:async_hooks');
const fs = require('node:fs');
const net = require('node:net');
const path = require('node:path');
const { mark } = require('../../marks');
const { ORDERS, runOrder } = require('./orders');

const IS_LINUX = process.platform === 'linux';
const STALL_MS = 5;
const STALL_DEADLINE_MS = 20_000;
// More than a socket takes at once.
const LARGE = 4 * 1024 * 1024;

/**
 * @typedef {object} Work
 * @property {string} name
 * @property {import('../..').Kind} kind
 * @property {string} [phases] where it may run; a task runs in the phase of the code that queued it
 * @property {'tick' | 'microtask'} [queue]
 * @property {boolean} [isDirect] `start` itself queues it,
 * @property {boolean} [isNamed] and it runs `hit`
 * @property {(hit: () => void) => unknown} start
 */

const DIRECT = { isDirect: true, isNamed: true };
let sockets = 0;

/** On Linux it is no file, and it needs no network. */
function socketName() {
  const name = `looptrace-${process.pid}-${Date.now()}-${sockets++}`;
  return IS_LINUX ? `\0${name}` : path.join(require('node:os').tmpdir(), name);
}

/**
 * Connects to a server of its own, which reads to the end and then closes.
 * @param {(client: net.Socket, server: net.Server) => unknown} use
 * @param {net.Server} server
 */
function connected(use, server = net.createServer((socket) => socket.resume())) {
  const name = socketName();
  server.listen(name);
  const client = net.connect(name).on('close', () => server.close());
  return use(client.resume(), server);
}

/**
 * The second of two has no call from C++ to itself.
 * @param {(callback: () => void) => unknown} queue
 * @returns {Work['start']}
 */
const second = (queue) => (hit) => {
  queue(() => process.nextTick(mark, 'between two'));
  queue(hit);
};

/** @type {Work[]} */
const WORK = [
  { name: 'a tick', kind: 'tick', queue: 'tick', ...DIRECT, start: (hit) => process.nextTick(hit) },
  {
    name: 'a microtask',
    kind: 'microtask',
    queue: 'microtask',
    ...DIRECT,
    start: (hit) => queueMicrotask(hit),
  },
  {
    name: 'a reaction',
    kind: 'then',
    queue: 'microtask',
    ...DIRECT,
    start: (hit) => Promise.resolve().then(hit),
  },
  {
    name: 'an await',
    kind: 'await',
    queue: 'microtask',
    isDirect: true,
    async start(hit) {
      await null;
      hit();
    },
  },
  {
    name: 'a combinator',
    kind: 'then',
    queue: 'microtask',
    isNamed: true,
    start: (hit) => Promise.all([Promise.race([(async () => Promise.resolve())()])]).then(hit),
  },
  {
    name: 'a timer',
    kind: 'timeout',
    phases: 'timers',
    ...DIRECT,
    start: second((each) => setTimeout(each)),
  },
  {
    name: 'an immediate',
    kind: 'immediate',
    phases: 'check',
    ...DIRECT,
    start: second((each) => setImmediate(each)),
  },
  {
    name: 'an immediate that keeps its context',
    kind: 'immediate',
    phases: 'check',
    ...DIRECT,
    start: (hit) => setImmediate(AsyncResource.bind(AsyncResource.bind(hit, 'HIT', {}))),
  },
  {
    name: 'an interval',
    kind: 'interval',
    phases: 'timers',
    isDirect: true,
    start(hit) {
      const interval = setInterval(() => {
        clearInterval(interval);
        hit();
      });
    },
  },
  {
    name: 'a file request',
    kind: 'fs',
    phases: 'poll',
    ...DIRECT,
    start: (hit) => fs.stat('.', hit),
  },
  {
    name: 'a promised file request',
    kind: 'fs',
    phases: 'poll',
    queue: 'microtask',
    start: (hit) => fs.promises.stat('.').then(hit),
  },
  // Node takes it for a name, and the C library for an address.
  {
    name: 'a lookup',
    kind: 'dns',
    phases: 'poll',
    ...DIRECT,
    start: (hit) => require('node:dns').lookup('127.1', hit),
  },
  {
    name: 'a crypto job',
    kind: 'crypto',
    phases: 'poll',
    isDirect: true,
    start: (hit) => require('node:crypto').randomBytes(1, hit),
  },
  {
    name: 'zlib',
    kind: 'zlib',
    phases: 'poll',
    start: (hit) => require('node:zlib').createGzip().write('.', hit),
  },
  {
    name: 'a connection that fails',
    kind: 'connect',
    phases: 'pending',
    queue: 'tick',
    start: (hit) => net.connect(socketName()).on('error', hit),
  },
  {
    name: 'a connection',
    kind: 'connect',
    phases: 'poll',
    isDirect: true,
    start: (hit) => connected((client) => client.on('connect', hit).end()),
  },
  {
    name: 'an accept',
    kind: 'accept',
    phases: 'poll',
    start: (hit) => connected((client, server) => server.on('connection', hit) && client.end()),
  },
  {
    name: 'a read',
    kind: 'read',
    phases: 'poll',
    start: (hit) =>
      connected(
        (client) => client.end('.'),
        net.createServer((socket) => socket.on('data', hit)),
      ),
  },
  {
    name: 'a write',
    kind: 'write',
    phases: 'poll pending',
    start: (hit) => connected((client) => client.write(Buffer.alloc(LARGE), hit) || client.end()),
  },
  {
    name: 'a shutdown',
    kind: 'shutdown',
    phases: 'poll pending',
    queue: 'tick',
    start: (hit) => connected((client) => client.end(hit)),
  },
  {
    name: 'a close',
    kind: 'close',
    phases: 'close',
    start: (hit) => connected((client) => client.end().on('close', hit)),
  },
  {
    name: 'an HTTP request',
    kind: 'http',
    phases: 'poll',
    start: (hit) =>
      connected(
        (client) => client.end('GET / HTTP/1.0\r\n\r\n'),
        require('node:http').createServer(hit),
      ),
  },
  {
    name: "a child's exit",
    kind: 'process',
    phases: 'poll',
    isDirect: true,
    start: (hit) =>
      require('node:child_process')
        .spawn(process.execPath, ['-v'], { stdio: 'ignore' })
        .on('exit', hit),
  },
  {
    name: 'a signal',
    kind: 'signal',
    phases: 'poll',
    start: (hit) => process.once('SIGUSR2', hit).kill(process.pid, 'SIGUSR2'),
  },
  {
    name: 'a message',
    kind: 'message',
    phases: 'poll',
    start(hit) {
      const { port1, port2 } = new (require('node:worker_threads').MessageChannel)();
      port1.once('message', hit);
      port2.postMessage(0);
    },
  },
  {
    name: 'an uncaught error',
    kind: 'uncaughtException',
    phases: 'check',
    start(hit) {
      process.once('uncaughtException', hit);
      process.nextTick(() => {
        throw new Error('on purpose');
      });
    },
  },
  {
    name: 'an unhandled rejection',
    kind: 'rejections',
    phases: 'check',
    start: (hit) => process.once('unhandledRejection', hit) && Promise.reject(),
  },
];

/** Starts I/O and promises wherever the stack first has room for them. */
function overflow() {
  try {
    overflow();
  } catch {
    Promise.resolve().then(() => {});
    fs.access('.', () => {});
  }
}

/** Holds the loop until the watchdog has taken a stack. */
function stall() {
  const recorder = require('../../recorder').startRecorder({ stall: STALL_MS });
  const deadline = Date.now() + STALL_DEADLINE_MS;
  let hasStack = false;
  while (!hasStack && Date.now() < deadline) {
    const findings = recorder.snapshot().findings();
    hasStack = findings.some(({ kind, stack }) => kind === 'stall' && stack?.includes('.js:'));
  }
  if (hasStack) mark('stall reported');
  recorder.discard();
}

/** What only the higher details hook. */
function provokeHooks() {
  overflow();
  console.log('\x1b[1ma console line\x1b[0m');
  const stream = new (require('node:stream').PassThrough)();
  stream.emit('early');
  stream.once('early', () => {});
}

/** Call it before recording begins. Returns what uses the port. */
function openPort() {
  const { port1, port2 } = new (require('node:worker_threads').MessageChannel)();
  port1.on('message', () => mark('an old port'));
  return (/** @type {() => void} */ done) => {
    port1.once('message', () => port1.once('close', done).close());
    port2.postMessage(0);
  };
}

/**
 * Each piece starts from an immediate of its own, when the one before has run.
 * @param {import('../..').Detail} detail
 * @param {(stage: string) => void} announce
 * @param {(error: unknown) => void} onError
 * @param {ReturnType<typeof openPort>} oldPort
 */
async function runWork(detail, announce, onError, oldPort) {
  /** @type {(name: string, start: (done: (result?: unknown) => void) => unknown) => Promise<unknown>} */
  const stage = (name, start) =>
    new Promise((done) => {
      setImmediate(() => {
        announce(name);
        start(done);
      });
    });
  /** @param {Error} error */
  const onUncaught = (error) => error.message === 'on purpose' || onError(error);

  mark('first');
  process.on('uncaughtException', onUncaught);
  // Neither a signal nor a port keeps the loop alive.
  const alive = setInterval(() => {}, 2 ** 30);
  await stage('the hooks', (done) => done(detail === 'stacks' ? provokeHooks() : stall()));
  await stage('counting', (done) => {
    mark('counted');
    for (let i = 0; i < 3; i++) process.nextTick(() => queueMicrotask(() => {}));
    setImmediate(done);
  });
  for (const { name, start } of WORK) {
    await stage(name, (done) => {
      mark(`before ${name}`);
      start(function hit() {
        mark(name);
        done();
      });
    });
  }
  for (const order of detail === 'stacks' ? ORDERS : [])
    await stage(order.name, (done) => runOrder(order, done));
  await stage('an old port', oldPort);
  await stage('a collection', (done) => done(/** @type {Function} */ (globalThis.gc)()));
  clearInterval(alive);
  process.off('uncaughtException', onUncaught);
}

/** Leaves one of several kinds of work unfinished, and returns what ends them. */
function holdLoop() {
  const server = net.createServer().listen(socketName());
  const [interval, immediate] = [setInterval(() => {}, 2 ** 30), setImmediate(() => {})];
  setTimeout(() => {}, 2 ** 30).unref();
  (async () => await new Promise(() => {}))();
  return () => {
    server.close();
    clearInterval(interval);
    clearImmediate(immediate);
  };
}

module.exports = { WORK, holdLoop, openPort, runWork };
