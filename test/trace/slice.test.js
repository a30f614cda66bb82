'use strict';
// A slice holds what filtering the whole trace would: the marks in its window, and the spans that
// reach into it, whole.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { load } = require('../..');
const { BUSY, DETAILS, filesOf, labelsOf, runPreloaded, seeded } = require('../formats/fixtures');
const { cli } = require('../support/run');

const ROUNDS = 25;

/** A file of many chunks, whose ring has wrapped, with sleeps and a long callback in it. */
function recordAt(detail) {
  const run = runPreloaded(
    `${BUSY}
    const last = ${detail === 'drains' ? 4000 : 1200};
    afterMark = (number) => {
      if (number % 200 === 0) Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 5);
      if (number === last - 300) for (let i = 0; i < 600; i++) mark('long callback ' + i);
      if (number === last) process.kill(process.pid, 'SIGKILL');
    };`,
    { env: { LOOPTRACE_DETAIL: detail, LOOPTRACE_BUFFER: '64KB' } },
  );
  const [file] = filesOf(run);
  const trace = load(file);
  return { file, trace, events: [...trace.events()], marks: [...trace.marks()] };
}

const inIterations =
  (first, last) =>
  ({ iteration }) =>
    iteration >= first && iteration <= last;

const between = (events, from, to) =>
  events.filter(({ start, end }) => start <= to && (end ?? Number.POSITIVE_INFINITY) >= from);

/** A chain is recorded as one run, so a window that begins in its last step may get all of it. */
function withoutStartOfRun(events, from) {
  const at = events.findIndex(({ end }) => end !== null && end < from);
  const [steps, last] = [events[at], events[at + 1]];
  return steps?.type === 'task' && last.id === steps.id + steps.count
    ? events.toSpliced(at, 1)
    : events;
}

function assertHolds(slice, expected, what, from = 0) {
  const actual = withoutStartOfRun([...slice.events()], from);
  for (let i = 0; i < Math.max(actual.length, expected.length); i++) {
    // The start of a span from an earlier chunk is known only to the microsecond.
    if (actual[i]?.start < from && Math.abs(actual[i].start - expected[i]?.start) < 0.001025)
      for (const key of ['start', 'wait', 'late'])
        if (key in actual[i]) actual[i][key] = expected[i][key];
    assert.deepEqual({ what, i, event: actual[i] }, { what, i, event: expected[i] });
  }
}

for (const detail of DETAILS) {
  const { file, trace, events, marks } = recordAt(detail);
  const random = seeded(7);
  const pickTwo = () => {
    const first = random(marks.length);
    return [marks[first], marks[Math.min(first + random(300), marks.length - 1)]];
  };

  test(`by time, at ${detail} detail`, () => {
    assert(trace.dropped > 0);
    for (let round = 0; round < ROUNDS; round++) {
      // The bounds are inclusive, so half of the rounds put them right on a mark.
      const [from, to] = pickTwo().map(({ time }) => time + (round % 2) * 0.030101);
      assertHolds(trace.slice({ from, to }), between(events, from, to), [from, to], from);
    }
  });

  test(`by iteration and by mark, at ${detail} detail`, () => {
    for (let round = 0; round < ROUNDS; round++) {
      const [{ label, iteration: first }, { iteration: last }] = pickTwo();
      assertHolds(
        trace.slice({ iteration: [first, last] }),
        events.filter(inIterations(first, last)),
        [first, last],
      );
      assertHolds(trace.slice({ iteration: last }), events.filter(inIterations(last, last)), last);
      assertHolds(
        trace.slice({ mark: label }),
        events.filter(inIterations(first - 1, first + 1)),
        label,
      );
    }
  });

  if (detail !== 'drains') continue;

  test('slices of slices, and several bounds at once, intersect', () => {
    const [a, b, c] = [0.2, 0.5, 0.8].map((share) => marks[Math.floor(share * marks.length)]);
    const expected = between(events, b.time, c.time);
    assertHolds(
      trace.slice({ from: a.time, to: c.time }).slice({ from: b.time }),
      expected,
      'twice',
      b.time,
    );
    assertHolds(
      trace.slice({ from: b.time, iteration: [a.iteration, c.iteration] }),
      between(events, b.time, Number.POSITIVE_INFINITY).filter(
        inIterations(a.iteration, c.iteration),
      ),
      'both',
      b.time,
    );
  });

  test('a window outside the trace is empty', () => {
    for (const window of [{ to: 1 }, { from: '1h' }, { iteration: 1e9 }])
      assertHolds(trace.slice(window), [], window);
  });

  test("the command's flags give the same slices", () => {
    const [{ label, time: from, iteration }, { time: to }] = [marks[100], marks[150]];
    const cases = [
      [['--from', `${from}ms`, '--to', `${to}`], { from, to }],
      [['--iteration', `${iteration}-${iteration + 2}`], { iteration: [iteration, iteration + 2] }],
      [['--mark', label], { mark: label }],
      [['--last', '0.01s'], { last: 10 }],
    ];
    for (const [flags, options] of cases) {
      const { stdout } = cli(['show', file, '--format', 'jsonl', ...flags]);
      assertHolds(
        trace.slice(options),
        stdout
          .trim()
          .split('\n')
          .map((line) => JSON.parse(line)),
        flags,
      );
    }
  });

  test('a bad window is an error that names it', () => {
    assert.throws(() => trace.slice({ from: '2s', to: '1s' }), /cannot end at 1000 ms/);
    assert.throws(() => trace.slice({ iteration: [5, 2] }), /option iteration must be/);
    assert.throws(() => trace.slice({ last: 'a while' }), /option last must be a time/);
    assert.throws(() => trace.slice({ mark: 'never made' }), /never made/);
  });
}

test('the last seconds count back from the end of the trace', () => {
  const run = runPreloaded(`
    const { mark } = require('looptrace');
    mark('early');
    setTimeout(() => { mark('middle'); setTimeout(mark, 100, 'late'); }, 100);`);
  const trace = load(filesOf(run)[0]);
  const end = Math.max(...Array.from(trace.events(), (event) => event.end ?? event.start));
  const [early, middle] = trace.marks();
  const last = end - early.time - 1;
  assert.deepEqual(labelsOf(trace.slice({ last })), ['middle', 'late']);
  assert.deepEqual(labelsOf(trace.slice({ last: `${(end - middle.time - 1) / 1000}s` })), ['late']);
  assert.deepEqual(labelsOf(trace.slice({ last: '1h' })), ['early', 'middle', 'late']);
});
