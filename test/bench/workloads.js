'use strict';
// The programs that are measured. Each does `count` operations and then calls `done`.

const fs = require('node:fs');
const http = require('node:http');
const { Readable, Transform, Writable, pipeline } = require('node:stream');

const CONCURRENT_STATS = 32;
const TIMERS_PER_BURST = 5000;

/** Calls `step` `count` times, each time through `defer`. */
const chain = (defer) => (count, done) => {
  let left = count;
  defer(function step() {
    if (--left > 0) defer(step);
    else done();
  });
};

async function awaits(count, done) {
  for (let i = 0; i < count; i++) await i;
  done();
}

function timers(count, done) {
  for (let i = 1; i < Math.min(count, TIMERS_PER_BURST); i++) setTimeout(() => {});
  setTimeout(() => (count > TIMERS_PER_BURST ? timers(count - TIMERS_PER_BURST, done) : done()));
}

function stats(count, done) {
  let started = 0;
  let finished = 0;
  function next() {
    if (started++ >= count) return;
    fs.stat(__filename, () => (++finished === count ? done() : next()));
  }
  for (let i = 0; i < CONCURRENT_STATS; i++) next();
}

function stream(count, done) {
  function* objects() {
    for (let id = 0; id < count; id++) yield { id };
  }
  pipeline(
    Readable.from(objects()),
    new Transform({
      objectMode: true,
      transform: ({ id }, _, next) => next(null, { id, even: id % 2 === 0 }),
    }),
    new Writable({ objectMode: true, write: (_object, _encoding, next) => next() }),
    done,
  );
}

/** A server's operations are the requests that the load generator sends it. */
function served(listen) {
  let left = 0;
  let onDone;
  let isListening = false;
  const onRequest = () => --left === 0 && onDone();
  return (count, done) => {
    [left, onDone] = [count, done];
    if (isListening) return;
    isListening = true;
    listen(onRequest).then((port) => fs.writeSync(1, `port ${port}\n`));
  };
}

function plainHttp(onRequest) {
  const server = http.createServer((_request, response) => {
    response.setHeader('content-type', 'application/json');
    response.end(JSON.stringify({ hello: 'world' }));
    onRequest();
  });
  return new Promise((resolve) =>
    server.listen(0, '127.0.0.1', () => resolve(server.address().port)),
  );
}

async function fastify(onRequest) {
  const app = require('fastify')();
  app.get('/', async () => {
    onRequest();
    return { hello: 'world' };
  });
  await app.listen({ port: 0, host: '127.0.0.1' });
  return app.server.address().port;
}

// `timed` operations take some 100 ms untraced; `counted` is what valgrind gets.
module.exports = {
  await: { run: awaits, timed: 3_000_000, counted: 100_000 },
  tick: { run: chain(process.nextTick), timed: 3_000_000, counted: 100_000 },
  immediate: { run: chain(setImmediate), timed: 150_000, counted: 15_000 },
  timers: { run: timers, timed: 1_000_000, counted: 30_000 },
  fs: { run: stats, timed: 40_000, counted: 6000 },
  stream: { run: stream, timed: 600_000, counted: 20_000 },
  http: { run: served(plainHttp), timed: 15_000, counted: 4000 },
  fastify: { run: served(fastify), timed: 15_000, counted: 4000 },
};
