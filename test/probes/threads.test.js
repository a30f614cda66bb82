'use strict';
// Each thread of each process has a file of its own, and all of them share one clock.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const { load } = require('../..');
const { filesOf, labelsOf, runPreloaded } = require('../formats/fixtures');
const { ROOT, cli, evaluate, node } = require('../support/run');

// Each starts when the one before it has ended.
const RELAY = `
const { mark } = require('looptrace');
const { once } = require('node:events');
const cluster = require('node:cluster');
const { Worker, workerData } = require('node:worker_threads');
const role = workerData ?? (cluster.isWorker ? 'cluster' : process.argv[2]);
(async () => {
  mark(role ?? 'main');
  if (role) return cluster.worker?.disconnect();
  await once(cluster.fork(), 'exit');
  await once(require('node:child_process').fork(__filename, ['child']), 'exit');
  await once(new Worker(__filename, { workerData: 'worker' }), 'exit');
  process.chdir('node_modules');
  await once(new Worker(__filename, { workerData: 'moved worker' }), 'exit');
  await once(new Worker(__filename, { workerData: 'bare worker', env: {} }), 'exit');
  mark('main again');
})();`;
const ROLES = ['main', 'cluster', 'child', 'worker', 'moved worker', 'bare worker'];

const relay = runPreloaded(RELAY, { env: { LOOPTRACE_DETAIL: 'tasks' } });
const traces = filesOf(relay).map((file) => load(file));

test('workers, cluster workers and child processes each have one file', () => {
  assert.deepEqual([relay.status, relay.stderr], [0, '']);
  assert.deepEqual(
    traces.map((trace) => labelsOf(trace)[0]),
    ROLES,
  );
  assert.deepEqual(
    traces.map(({ info }) => info.threadId),
    [0, 0, 0, 1, 2, 3],
  );
  assert.equal(new Set(traces.map(({ info }) => info.pid)).size, 3);
  assert(traces.every(({ detail }) => detail === 'tasks'));
});

test('their marks fall in order on one clock', () => {
  const marks = traces.flatMap((trace) =>
    Array.from(trace.marks(), ({ label, time }) => ({ label, at: trace.info.timeOrigin + time })),
  );
  assert.deepEqual(
    marks.sort((a, b) => a.at - b.at).map(({ label }) => label),
    [...ROLES, 'main again'],
  );
});

test('show prints every trace under a folder, and names a file that it skips', () => {
  fs.writeFileSync(`${relay.cwd}/traces/other.looptrace`, 'something else');
  const { status, stdout, stderr } = cli(['show', 'traces'], { cwd: relay.cwd });
  assert.equal(status, 0);
  assert.equal(stdout.match(/^== /gm).length, ROLES.length);
  for (const role of ROLES) assert.match(stdout, new RegExp(`> ${role}\\b`));
  assert.match(stderr, /other\.looptrace is not a looptrace file/);
});

test('a stalled worker is reported under its own thread, and can be terminated', () => {
  const run = runPreloaded(
    `const { Worker, isMainThread } = require('node:worker_threads');
    const { load } = require('looptrace');
    if (isMainThread) {
      const worker = new Worker(__filename);
      const poll = setInterval(() => {
        const name = require('node:fs').readdirSync('traces').find((each) => each.endsWith('t1.looptrace'));
        if (!name || !load('traces/' + name).findings().some(({ kind, stack }) => kind === 'stall' && /culprit/.test(stack))) return;
        clearInterval(poll);
        worker.terminate();
      }, 50);
    } else setImmediate(function culprit() { process.nextTick(culprit); });`,
    { env: { LOOPTRACE_STALL: '100' } },
  );
  assert.equal(run.status, 0);
  assert.match(run.stderr, /a tick chain, \d+ steps so far \(pid \d+, thread 1\)/);
});

test('traces that are made without the loop turning can be collected', () => {
  const growth = evaluate(
    `const recorder = require('looptrace').start();
    const held = () => (gc(), gc(), process.memoryUsage().arrayBuffers);
    const before = held();
    for (let i = 0; i < 500; i++) recorder.snapshot();
    console.log(held() - before);`,
    { flags: ['--expose-gc'] },
  );
  assert(growth < 2 ** 22, `${growth} bytes are still held`);
});

for (const [what, count] of [
  ['workers', 16],
  ['cycles', 200],
]) {
  test(`a churn of ${what} crashes nothing and leaves no thread, file or mapping open`, () => {
    const { status, stderr } = node([
      '--expose-gc',
      `${ROOT}/test/sanitizers/churn.js`,
      what,
      count,
    ]);
    assert.equal(status, 0, stderr);
  });
}
