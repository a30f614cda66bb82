'use strict';
// What is unfinished is listed exactly, from a live file, after SIGKILL and after the ring has wrapped.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, it } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const { load } = require('../..');
const { REGISTER, cli, evaluate, scratch, startNode, traceFiles } = require('../support/run');

/** Runs `source` until it calls `up`, and reads its file then and after a SIGKILL. */
async function held(source, { env, files } = {}) {
  const up = "function up() { setTimeout(() => require('node:fs').writeSync(1, 'up'), 50); }";
  const cwd = scratch({ 'app.js': `${source}\n${up}`, ...files });
  const { child, printed, done } = startNode(['-r', REGISTER, 'app.js'], {
    cwd,
    env: { LOOPTRACE_DIR: 'traces', LOOPTRACE_DETAIL: 'stacks', LOOPTRACE_STALL: '0', ...env },
  });
  await printed(/up/);
  const file = traceFiles(`${cwd}/traces`).find((name) => name.endsWith('-t0.looptrace'));
  // It has printed, and has yet to go to sleep.
  let live = load(file);
  for (let left = 500; !isAsleep(live); live = load(file)) {
    assert(left-- > 0, 'it never slept');
    await sleep(20);
  }
  const printout = cli(['pending', file]).stdout;
  child.kill('SIGKILL');
  await done;
  const dead = load(file);
  assert.deepEqual([live.ending, dead.ending], [{ how: 'running' }, { how: 'killed' }]);
  return { live, dead, file, printout };
}

function isAsleep(trace) {
  const last = [...trace.slice({ last: 0 }).events()].findLast(({ type }) => type !== 'gc');
  return last?.name === 'poll' || last?.type === 'microtasks';
}

const outline = (trace) =>
  trace
    .pending()
    .map(({ count, kind, queuedAt, keepsAlive }) =>
      [count > 1 && count, !keepsAlive && 'loose', kind, queuedAt?.line].filter(Boolean).join(' '),
    );

// Like a database's client, it connects when it is good and ready.
const CLIENT = {
  'node_modules/client/index.js': `module.exports = async (path) => {
    await new Promise(setImmediate);
    setTimeout(() => require('node:net').connect(path).resume(), 1);
  };`,
};

const FOUR = `require('node:net').createServer().listen('app.sock');
  require('client')('app.sock');
  setInterval(function poll() {}, 60_000);
  require('node:fs').watch('node_modules');`;

describe('pending', { concurrency: 3 }, () => {
  it("outlasts the ring, with the user's own lines", async () => {
    const { live, dead, file, printout } = await held(
      `${FOUR}\n(function spin(left) { setImmediate(left ? spin : up, left - 1); })(20_000);`,
      { env: { LOOPTRACE_BUFFER: '16KB' }, files: CLIENT },
    );
    assert(dead.dropped > 100_000);
    assert.equal(fs.statSync(file).size, 3 * 16384 + 1024);
    for (const trace of [live, dead])
      assert.deepEqual(outline(trace), [
        'server 1',
        'socket 1',
        'socket 2',
        'interval 3',
        'watcher 4',
      ]);
    const messages = live.pending().map(({ message }) => `  ${message}\n`);
    assert.equal(printout, `still running\n${messages.join('')}`);
    assert.match(cli(['pending', path.dirname(file)]).stdout, /^killed/);
    assert.deepEqual(JSON.parse(cli(['pending', file, '--json']).stdout), dead.pending());
    assert.match(cli(['summary', file]).stdout, /killed: a signal or a crash\n {2}the server/);
  });

  it('is counted by kind at drains detail', async () => {
    const { dead } = await held(`${FOUR} setTimeout(up, 50);`, {
      env: { LOOPTRACE_DETAIL: 'drains' },
      files: CLIENT,
    });
    assert.deepEqual(outline(dead).sort(), ['2 pipe', 'server', 'timer', 'watcher']);
  });

  it('follows what is cleared, refreshed, unreferenced, closed and reused', async () => {
    const { dead } = await held(`const http = require('node:http');
      clearTimeout(setTimeout(() => {}, 60_000));
      setTimeout(() => {}, 60_000).unref().refresh();
      setTimeout(() => {}, 60_000).unref().ref();
      const ticking = setInterval(() => clearInterval(ticking), 1);
      require('node:fs').watch('.', { persistent: false });
      require('node:dgram').createSocket('udp4').bind(0, '127.0.0.1').unref();
      const { port1, port2 } = new MessageChannel(); port1.on('message', () => {}); port2.close();
      const server = http.createServer((request, reply) => request.url === '/' ? reply.end() : up()).listen('app.sock');
      http.get({ socketPath: 'app.sock' }, (reply) => reply.resume().on('end', () => setImmediate(() =>
        http.get({ socketPath: 'app.sock', path: '/hang' }))));`);
    const expected = ['timeout 4', 'server 9', 'socket 9', 'socket 11'];
    assert.deepEqual(outline(dead), [...expected, 'loose timeout 3', 'loose socket 7']);
  });

  it('has a worker and a child stand for their ports and pipes', async () => {
    const { dead } = await held(`const { Worker } = require('node:worker_threads');
      new Worker('setInterval(() => {}, 9000)', { eval: true }).on('message', () => {});
      require('node:child_process').execFile('cat');
      require('node:child_process').execFile('true', () => new Worker('', { eval: true }).on('exit', up));`);
    assert.deepEqual(outline(dead), ['worker 2', 'child 3']);
    assert.equal(dead.pending()[1].name, 'cat');
  });

  it('lists the parts that hold the loop when their whole does not', async () => {
    const { dead } = await held(`const { Worker } = require('node:worker_threads');
      require('node:child_process').spawn('cat', { stdio: ['pipe', 'pipe', 'ignore'] }).unref();
      const worker = new Worker('setInterval(() => {}, 9000)', { eval: true }); worker.unref();
      worker.on('message', () => {}).on('online', up);`);
    assert.deepEqual(outline(dead), ['pipe 2', 'port 3', 'loose child 2', 'loose worker 3']);
    assert.doesNotMatch(dead.pending()[0].message, /exited/);
  });

  it('sees the last change before a sleep, among thousands of handles', async () => {
    const { dead } = await held(
      `const watchers = Array.from({ length: 3000 }, () => require('node:fs').watch('app.js'));
      const server = require('node:net').createServer().listen('app.sock');
      setTimeout(() => { watchers[0].close(); setTimeout(() => server.close(up), 1); }, 20);`,
      { env: { LOOPTRACE_DETAIL: 'drains' } },
    );
    assert.deepEqual(outline(dead), ['2999 watcher']);
  });

  it('counts 100,000 timers and 300 connections on three lines', async () => {
    const { dead } = await held(`let left = 300; const net = require('node:net');
      for (let i = 0; i < 100_000; i++) setTimeout(() => {}, 60_000 + i);
      const connect = () => net.connect('app.sock').resume();
      net.createServer(() => --left ? connect() : up()).listen('app.sock', connect);`);
    assert.deepEqual(outline(dead), [
      '100000 timeout 2',
      '300 socket 3',
      'server 4',
      '300 socket 4',
    ]);
  });

  it('keeps what holds the loop when the file has no room for all, and says so', async () => {
    const awaits = '(async () => { await new Promise(() => {}); })();\n'.repeat(600);
    const { dead } = await held(`${awaits}setInterval(() => {}, 9000); up();`, {
      env: { LOOPTRACE_BUFFER: '16KB' },
    });
    const [first, ...rest] = outline(dead);
    assert.equal(first, 'interval 601');
    const all = dead.format({ limit: Number.POSITIVE_INFINITY });
    assert.match(
      all,
      new RegExp(`up to ${600 - rest.length} more, for which the file had no room`),
    );
  });
});

it('a snapshot is running, a stop is stopped, and `record` lists only its own', () => {
  const [running, stopped, recorded] = evaluate(`const { record, start } = require('looptrace');
    const before = setInterval(() => {}, 9000);
    const recorder = start({ detail: 'stacks' });
    const brief = (trace) => [trace.ending.how, ...trace.pending().map(({ message }) => message)];
    setTimeout(async () => {
      require('node:fs').stat('.', function statted() {});
      const traces = [recorder.snapshot(), recorder.stop()];
      traces.push(await record(() => setTimeout(function late() {}, 9000), { timeout: 20 }));
      console.log(JSON.stringify(traces.map(brief)));
      process.exit();
    });`);
  assert.equal(running[0], 'running');
  assert.match(running[1], /^the fs\.stat request statted \(queued at app\.js:6\)/);
  assert.deepEqual(running.slice(2), ['1 timer keeps the loop alive']);
  assert.deepEqual(stopped, running.with(0, 'stopped'));
  assert.deepEqual(recorded, [
    'stopped',
    'the 9,000 ms timer late (queued at app.js:8) keeps the loop alive',
  ]);
});
