'use strict';
// Each rule of docs/the-loop.md holds in untraced Node, and the trace of its example shows it.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, it } = require('node:test');
const looptrace = require('../..');
const { placesBySpans } = require('../oracle/shape');
const { node, REGISTER, ROOT, traceFiles } = require('../support/run');

const EXAMPLES = path.join(ROOT, 'docs/examples/rules');
const TESTED = new Set();

const linesOf = ({ stdout }) => stdout.trim().split('\n');
const placeOf = ({ label, phase, queue }) => [label, [phase, queue ?? []].flat().join(' ')];
const eventsOf = (trace, type) => [...trace.events()].filter((event) => event.type === type);
const iterationsOf = (marks) => marks.map(({ iteration }) => iteration - marks[0].iteration);

function traceOf(name) {
  const env = { LOOPTRACE_CONSOLE: '1', LOOPTRACE_DETAIL: 'tasks', LOOPTRACE_DIR: 'traces' };
  const { cwd, status, stderr } = node(['-r', REGISTER, path.join(EXAMPLES, name)], { env });
  assert.equal(status, 0, stderr);
  return looptrace.load(traceFiles(path.join(cwd, 'traces'))[0]);
}

/** `places` has the example's lines in order, each with its phase and queue. */
function rule(title, name, places, checkMore = () => {}) {
  TESTED.add(name);
  it(title, () => {
    const trace = traceOf(name);
    const marks = placesBySpans(trace);
    if (places) {
      assert.deepEqual(linesOf(node([path.join(EXAMPLES, name)])), Object.keys(places));
      assert.deepEqual(marks.map(placeOf), Object.entries(places));
    }
    checkMore({ trace, marks });
  });
}

function assertStarvation(trace, queue) {
  const finding = trace.findings().find(({ kind }) => kind === 'starvation');
  assert.equal(finding?.queue, queue);
  assert(eventsOf(trace, `${queue}s`).some(({ count }) => count === 1_000_000));
  assert.equal(trace.dropped, 0);
}

describe('the rules of the loop', () => {
  rule('a callback runs to its end first', '01-run-to-completion.js', {
    enter: 'check',
    leave: 'check',
    tick: 'check tick',
    microtask: 'check microtask',
  });

  rule(
    'both queues drain between two callbacks of one phase',
    '02-drain-after-each-callback.js',
    {
      first: 'check',
      'first: tick': 'check tick',
      'first: microtask': 'check microtask',
      second: 'check',
      'second: tick': 'check tick',
      'second: microtask': 'check microtask',
    },
    ({ marks }) => assert.deepEqual(iterationsOf(marks), [0, 0, 0, 0, 0, 0]),
  );

  rule('nothing drains between two pipelined requests', '02-pipelined-requests.js', {
    'request /a': 'poll',
    'request /b': 'poll',
    'tick /a': 'poll tick',
    'tick /b': 'poll tick',
  });

  rule(
    'reactions, await and queueMicrotask share one queue',
    '03-one-microtask-queue.js',
    Object.fromEntries(
      ['then', 'queueMicrotask', 'await', 'catch', 'finally'].map((line) => [
        line,
        'main microtask',
      ]),
    ),
    ({ marks }) => assert.equal(new Set(marks.map(({ drain }) => drain)).size, 1),
  );

  rule(
    'both queues are live, and the list of immediates is not',
    '04-live-queues.js',
    {
      'tick from tick': 'check tick',
      'microtask from microtask': 'check microtask',
      'second immediate': 'check',
      'immediate from immediate': 'check',
    },
    ({ marks }) => assert.deepEqual(iterationsOf(marks), [0, 0, 0, 1]),
  );

  rule('a tick from a microtask starts another round', '05-rounds.js', {
    'microtask of round 1': 'main microtask',
    tick: 'main tick',
    'microtask of round 2': 'main microtask',
    immediate: 'check',
  });

  rule('ticks win at the top of a CommonJS entry', '06-top-level.cjs', {
    tick: 'main tick',
    promise: 'main microtask',
  });

  // Which phase evaluates the module depends on how the Node at hand reads its source.
  rule(
    'promises win at the top of an ES entry, before Node 26.12',
    '06-top-level.mjs',
    null,
    ({ trace, marks }) => {
      const [major, minor] = process.versions.node.split('.').map(Number);
      const places = ['promise microtask', 'tick tick'];
      if (major * 100 + minor >= 2612) places.reverse();
      const example = path.join(EXAMPLES, '06-top-level.mjs');
      assert.equal(trace.why('promise', 'tick').verdict, 'guaranteed');
      assert.deepEqual(
        linesOf(node([example])),
        places.map((place) => place.split(' ')[0]),
      );
      assert.deepEqual(
        marks.map(({ label, queue }) => `${label} ${queue}`),
        places,
      );
      assert.deepEqual(linesOf(node(['--import', 'data:text/javascript,', example])), [
        'promise',
        'tick',
      ]);
    },
  );

  rule(
    'a million ticks starve the microtask queue and the loop',
    '07-tick-chain.js',
    { 'microtask after 1000000 steps': 'main microtask', 'timer after 1000000 steps': 'timers' },
    ({ trace }) => assertStarvation(trace, 'tick'),
  );

  rule(
    'a million microtasks starve the loop and later ticks',
    '07-microtask-chain.js',
    {
      'early tick after 0 steps': 'main tick',
      'late tick after 1000000 steps': 'main tick',
      'timer after 1000000 steps': 'timers',
    },
    ({ trace }) => assertStarvation(trace, 'microtask'),
  );

  rule(
    'a chain of immediates starves nothing',
    '07-immediate-chain.js',
    { 'timer, while the chain runs': 'timers', 'chain ends': 'check' },
    ({ trace }) => assert(!trace.findings().some(({ kind }) => kind === 'starvation')),
  );

  rule(
    'a delay of 0 is 1 ms, and from the main script it races an immediate',
    '08-timeout-or-immediate.js',
    null,
    ({ trace, marks }) => {
      assert.deepEqual(Object.fromEntries(marks.map(placeOf)), {
        timeout: 'timers',
        immediate: 'check',
      });
      assert.equal(marks.find(({ label }) => label === 'timeout').span.delay, 1);
      assert.equal(trace.why('timeout', 'immediate').verdict, 'race');
    },
  );

  rule('from an I/O callback the order is fixed', '09-from-io.js', {
    tick: 'poll tick',
    microtask: 'poll microtask',
    immediate: 'check',
    timeout: 'timers',
  });

  rule(
    'an idle loop sleeps in poll',
    '10-sleep-in-poll.js',
    { first: 'timers', second: 'timers' },
    ({ trace }) => {
      const polls = [...trace.events()].filter(({ name }) => name === 'poll');
      assert(polls.length < 20, 'the loop spun');
      assert(polls.some(({ slept }) => slept > 0));
    },
  );

  it('has no example without a test', () =>
    assert.deepEqual(TESTED, new Set(fs.readdirSync(EXAMPLES))));
});
