'use strict';
// The summary must agree with what anyone would work out from `trace.events()`.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const looptrace = require('../..');
const { cli } = require('../support/run');
const { HOSTILE, HOSTILE_NAMES, ROUNDS, busy, traced } = require('../support/samples');

const TICK = 0.001025;
const lengthOf = (event, end) => (event.end ?? end) - event.start;

function assertTiming(timing, durations, name) {
  const sorted = durations.toSorted((a, b) => a - b);
  const sum = sorted.reduce((total, each) => total + each, 0);
  assert.equal(timing.count, sorted.length, name);
  assert.ok(Math.abs(timing.time - sum) < 1e-4, `${name}: ${timing.time} against ${sum}`);
  for (const [key, percent] of Object.entries({ p50: 50, p99: 99, max: 100 })) {
    const exact = sorted[Math.ceil((sorted.length * percent) / 100) - 1] ?? 0;
    const most = key === 'max' ? exact + 1e-6 : exact * 1.01 + TICK;
    assert.ok(timing[key] >= exact - 1e-6 && timing[key] <= most, `${name} ${key}`);
  }
}

for (const detail of ['drains', 'tasks']) {
  test(`every figure agrees with the events, at ${detail} detail`, () => {
    const trace = looptrace.load(traced(busy(2000), { detail }).file);
    const summary = trace.summary();
    const events = [...trace.events()];
    const lengths = (list) => list.map((event) => lengthOf(event, summary.end));
    const ofType = (type) => events.filter((event) => event.type === type);

    for (const [phase, timing] of Object.entries(summary.phases))
      assertTiming(timing, lengths(ofType('phase').filter(({ name }) => name === phase)), phase);
    assertTiming(summary.callbacks, lengths(ofType('callback')), 'callbacks');
    assertTiming(summary.gc, lengths(ofType('gc')), 'gc');
    for (const [type, timing] of Object.entries(summary.drains)) {
      const busyOnes = ofType(type).filter(({ count }) => count > 0);
      assertTiming(timing, lengths(busyOnes), type);
      assert.equal(timing.empty, ofType(type).length - busyOnes.length);
      assert.equal(
        timing.tasks,
        busyOnes.reduce((sum, { count }) => sum + count, 0),
      );
    }
    assert.equal(summary.iterations, 2000);
    assert.equal(summary.drains.ticks.tasks, 2000);

    const longestFirst = (list) =>
      lengths(list)
        .sort((a, b) => b - a)
        .slice(0, 5);
    const rounded = (list) => list.map((time) => time.toFixed(5));
    const drains = [...ofType('ticks'), ...ofType('microtasks')];
    assert.deepEqual(rounded(lengths(summary.longest.drains)), rounded(longestFirst(drains)));
    assert.deepEqual(
      rounded(lengths(summary.longest.callbacks)),
      rounded(longestFirst(ofType('callback'))),
    );
  });
}

test('poll is split into sleep and work', () => {
  const { file } = traced(`require('node:fs').stat('.', () => {
    for (const end = performance.now() + 40; performance.now() < end; );
    setTimeout(() => {}, 400);
  });`);
  const { poll, phases } = looptrace.load(file).summary();
  assert.ok(poll.work.max >= 40);
  assert.ok(poll.sleep.time >= 100);
  assert.ok(Math.abs(poll.sleep.time + poll.work.time - phases.poll.time) < 1e-6);
});

test('a slice counts only the part of a span that lies in it', () => {
  const trace = looptrace.load(traced(HOSTILE_NAMES).file);
  const [{ time }] = trace.marks();
  const { phases, callbacks, iterations } = trace
    .slice({ from: time + 10, to: time + 30 })
    .summary();
  assert.ok(Math.abs(phases.check.time - 20) < 0.001);
  assert.ok(Math.abs(callbacks.max - 20) < 0.001);
  assert.equal(iterations, 1);
  assert.equal(trace.slice({ from: '1h' }).summary().callbacks.count, 0);
});

test('the table has bars, the longest callback and the findings, all as plain text', () => {
  const { stdout, status } = cli(['summary', traced(HOSTILE_NAMES).file]);
  assert.equal(status, 0);
  assert.match(stdout, /^phase +count +p50 +p99 +max +time +share$/m);
  assert.match(stdout, /^check +1 .*% [█-▏]+$/m);
  assert.match(stdout, /^ +[\d,]+ ms {2}immediate <\/script>.*\\x1b\[31m.*\(app\.js:\d\)/m);
  assert.match(stdout, /^findings\n {2}! .*held the loop/m);
  assert.doesNotMatch(stdout.replaceAll('\n', ''), /\p{Cc}/u);
});

test('--json gives trace.summary() for a file, and an array for a folder', () => {
  const { file, folder } = traced(HOSTILE_NAMES);
  const { stdout } = cli(['summary', file, '--json']);
  const trace = looptrace.load(file);
  const expected = { file, info: trace.info, detail: 'stacks', damage: null, ...trace.summary() };
  assert.deepEqual(JSON.parse(stdout), expected);
  assert.ok(expected.longest.callbacks.some(({ name }) => name === HOSTILE));
  assert.doesNotMatch(stdout.replaceAll('\n', ''), /\p{Cc}/u);
  assert.deepEqual(JSON.parse(cli(['summary', folder, '--json']).stdout), [expected]);
});

test('it says when the ring has dropped events', () => {
  const { file } = traced(busy(2000), { env: { LOOPTRACE_BUFFER: '16KB' } });
  assert.match(cli(['summary', file]).stdout, /the ring dropped [\d,]+ events/);
  assert.doesNotMatch(cli(['summary', traced(ROUNDS).file]).stdout, /dropped/);
});
