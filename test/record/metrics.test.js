'use strict';
// `recorder.metrics()`, and the preload's recorder.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const { load } = require('../..');
const { REGISTER, ROOT, evaluate, runSource } = require('../support/run');

const WORK = `
const { start } = require('looptrace');
const { setTimeout: sleep, setImmediate: turn } = require('node:timers/promises');
const spin = (time) => { for (const end = performance.now() + time; performance.now() < end; ); };
const print = (value) => console.log(JSON.stringify(value));`;

test('the totals are those of a whole trace, though the ring has wrapped', () => {
  const { metrics, summary, dropped } = evaluate(`${WORK}
    const [small, whole] = [start({ bufferSize: '16KB' }), start()];
    (async () => {
      for (let i = 0; i < 5000; i++) await turn().then(() => new Promise(process.nextTick));
      await sleep(30);
      setImmediate(() => {
        const metrics = small.metrics();
        print({ metrics, summary: whole.stop().summary(), dropped: small.stop().dropped });
      });
    })();`);
  assert(dropped > 0);
  assert.deepEqual(
    [metrics.iterations, metrics.callbacks, metrics.ticks, metrics.microtasks],
    // The script was under way already.
    [
      summary.iterations,
      summary.callbacks.count - 1,
      summary.drains.ticks.tasks,
      summary.drains.microtasks.tasks,
    ],
  );
  // A trace counts in microseconds, so each span may be off by one.
  for (const phase of ['timers', 'poll', 'close'])
    assert(Math.abs(metrics.phases[phase] - summary.phases[phase].time) < 5, phase);
  assert(metrics.asleep > 0 && Math.abs(metrics.asleep - summary.poll.sleep.time) < 5);
});

test('each recorder has its own baseline and its own longest turn', () => {
  const { first, again, late, other, stopped } = evaluate(`${WORK}
    const [one, two] = [start(), start()];
    (async () => {
      await sleep(1);
      spin(150);
      await new Promise(process.nextTick);
      spin(150);
      await turn();
      const three = start();
      const [first, again, late] = [one.metrics(), one.metrics(), three.metrics()];
      two.stop();
      const other = two.metrics();
      await turn();
      print({ first, again, late, other, stopped: two.metrics() });
    })();`);
  assert(first.longestTurn >= 300 && first.phases.timers >= 300);
  assert.deepEqual(
    [again.longestTurn, late.longestTurn, late.iterations, late.phases.timers],
    [0, 0, 0, 0],
  );
  assert.equal(other.longestTurn, first.longestTurn);
  assert.deepEqual(stopped, { ...other, longestTurn: 0 });
});

test('no total falls when recording began inside the loop', () => {
  const [early, late] = evaluate(`${WORK}
    setTimeout(() => {
      const recorder = start();
      spin(5);
      const early = recorder.metrics();
      setImmediate(() => print([early.phases, recorder.metrics().phases]));
    });`);
  for (const phase in early) assert(early[phase] >= 0 && late[phase] >= early[phase], phase);
  assert(late.timers >= 5);
});

test("the preload's recorder can be imported, and is null where it could not record", () => {
  const source = `import { recorder } from 'looptrace/register';
    console.log(JSON.stringify(recorder && [recorder.snapshot().ending.how, recorder.path.endsWith('.looptrace')]));`;
  const options = { name: 'app.mjs', flags: ['-r', REGISTER] };
  assert.deepEqual(evaluate(source, options), ['running', true]);
  assert.equal(evaluate(source, { ...options, env: { LOOPTRACE_DIR: 'app.mjs/traces' } }), null);
});

/** Runs the manual's example that requires `name`, between two pieces of code. */
function runExample(name, before = '', after = '') {
  const manual = fs.readFileSync(`${ROOT}/docs/production.md`, 'utf8');
  const [, code] = manual
    .matchAll(/^```js\n(.*?)^```/gms)
    .find(([block]) => block.includes(`require('${name}')`));
  const env = { NODE_PATH: `${ROOT}/node_modules`, LOOPTRACE_DIR: 'traces' };
  return runSource(`${before}\n${code}\n${after}`, { env, flags: ['-r', REGISTER] });
}

test("the manual's example for prom-client", () => {
  const { stdout } = runExample('prom-client');
  assert.match(stdout, /^loop_phase_seconds_total\{phase="main"\} \d\.\d+$/m);
  assert.match(stdout, /^loop_longest_turn_seconds [\d.e-]+$/m);
});

test("the manual's example for OpenTelemetry", () => {
  const { stdout } = runExample(
    '@opentelemetry/api',
    `const { MeterProvider, MetricReader } = require('@opentelemetry/sdk-metrics');
    const reader = new (class extends MetricReader {})();
    require('@opentelemetry/api').metrics.setGlobalMeterProvider(new MeterProvider({ readers: [reader] }));`,
    `setTimeout(async () => console.log(JSON.stringify((await reader.collect()).resourceMetrics.scopeMetrics[0].metrics)), 20);`,
  );
  const [phases, longest] = JSON.parse(stdout);
  assert(phases.dataPoints.find(({ attributes }) => attributes.phase === 'main').value > 0);
  assert(longest.dataPoints[0].value > 0);
});

test("the manual's example of a snapshot on a slow request", () => {
  const { cwd } = runExample('node:http');
  const saved = fs.readdirSync(cwd).filter((name) => name.startsWith('slow-'));
  assert.deepEqual(
    saved.map((name) => load(`${cwd}/${name}`).ending.how),
    ['running'],
  );
});
