'use strict';
// Is memory flat? Loads an untraced server and one at each detail, side by side on loopback, with a
// label that is new for each request.
//
//   node test/bench/soak.js [seconds] [requests per second]

const assert = require('node:assert/strict');
const http = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');
const { load } = require('../..');
const { REGISTER, scratch, startNode, traceFiles } = require('../support/run');

const [seconds = 600, rate = 300] = process.argv.slice(2).map(Number);
assert(seconds >= 20 && rate >= 1, 'usage: soak.js [seconds, from 20] [requests per second]');
const SAMPLES = 20;
const MIB = 2 ** 20;
const ALLOWED_GROWTH = MIB;

const SERVER = `
const { mark } = require('looptrace');
const server = require('node:http').createServer(async (request, response) => {
  if (request.url === '/memory') {
    gc();
    return response.end(JSON.stringify(process.memoryUsage()));
  }
  mark(request.url);
  const deadline = setTimeout(() => response.destroy(), 60_000);
  await require('node:fs/promises').stat('.');
  await new Promise(process.nextTick);
  clearTimeout(deadline);
  setImmediate(() => response.end());
});
server.listen(0, '127.0.0.1', () => console.log(server.address().port));`;

function get(port, agent, path) {
  return new Promise((resolve, reject) => {
    const read = (response) => resolve(require('node:stream/consumers').text(response));
    http.get({ host: '127.0.0.1', port, agent, path }, read).on('error', reject);
  });
}

const median = (values) => values.toSorted((a, b) => a - b)[values.length >> 1];

/** The first quarter is left out: the ring fills and V8 compiles. */
function growth(samples, read) {
  const quarter = (index) => samples.slice((index * SAMPLES) / 4, ((index + 1) * SAMPLES) / 4);
  return median(quarter(3).map(read)) - median(quarter(1).map(read));
}

async function soak(detail) {
  const preload = detail === 'untraced' ? [] : ['-r', REGISTER];
  // A fixed young generation, or V8's own resizing would drown the signal.
  const flags = ['--expose-gc', '--min-semi-space-size=1', '--max-semi-space-size=1'];
  const server = startNode([...flags, ...preload, 'app.js'], {
    cwd: scratch({ 'app.js': SERVER }),
    env: { LOOPTRACE_DETAIL: detail, LOOPTRACE_DIR: 'traces', LOOPTRACE_BUFFER: '256KB' },
    timeout: (seconds + 120) * 1000,
  });
  const [port] = await server.printed(/\d+/);
  const agent = new http.Agent({ keepAlive: true, maxSockets: 8 });
  const samples = [];
  const start = performance.now();
  const elapsed = () => (performance.now() - start) / 1000;
  let sent = 0;
  try {
    while (samples.length < SAMPLES) {
      const due = Math.min(Math.floor(elapsed() * rate) - sent, rate);
      const batch = Array.from({ length: due }, () => get(port, agent, `/request/${++sent}`));
      await Promise.all([...batch, sleep(50)]);
      if (elapsed() >= ((samples.length + 1) * seconds) / SAMPLES)
        samples.push(JSON.parse(await get(port, agent, '/memory')));
    }
  } finally {
    agent.destroy();
    server.child.kill('SIGKILL');
    await server.done;
  }

  if (preload.length > 0) {
    const trace = load(traceFiles(`${server.cwd}/traces`)[0]);
    assert(trace.dropped > 0, 'the ring never filled');
    assert([...trace.marks()].some(({ label }) => label === `/request/${sent}`));
  }
  const resident = growth(samples, ({ rss }) => rss);
  const heap = growth(samples, ({ heapUsed, external }) => heapUsed + external);
  return { detail, sent, rss: samples.at(-1).rss, resident, heap };
}

Promise.all(['untraced', 'drains', 'tasks', 'stacks'].map(soak)).then((results) => {
  const [untraced] = results;
  const inMib = (bytes) => Number((bytes / MIB).toFixed(2));
  const rows = results.map(({ detail, sent, rss, resident, heap }) => ({
    detail,
    requests: sent,
    'resident MiB': inMib(rss),
    'its growth': inMib(resident),
    'heap growth': inMib(heap),
    flat: Math.max(resident - Math.max(untraced.resident, 0), heap) < ALLOWED_GROWTH,
  }));
  console.table(rows);
  process.exitCode = rows.every(({ flat }) => flat) ? 0 : 1;
});
