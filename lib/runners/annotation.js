'use strict';
// The text that goes with a test's result.

const fs = require('node:fs');
const path = require('node:path');
const { NOBODY } = require('../hooks/owners');
const { diff } = require('../report/diff');
const { findingsOf } = require('../report/findings');
const { formatTimeline } = require('../report/timeline');
const { safe } = require('../report/words');
const { loadTrace } = require('../trace/trace');
const { describeIntruders, titleOf } = require('./leak-text');
const { pathOf, save } = require('./saved');
const { TestImage } = require('./test-image');
const { describeInFlight } = require('./waiting');

const TIMELINE_LINES = 40;

/**
 * @typedef {import('./run').Attempt} Attempt
 * @typedef {import('./test-image').TestImage} TraceImage
 */

/** @param {string[]} lines */
const indent = (lines) =>
  lines.flatMap((text) => text.split('\n')).map((line) => line && `  ${line}`);

/**
 * Relative where that still opens it from the shell that ran the tests.
 * @param {string} file
 * @param {string} cwd
 */
const showPath = (file, cwd) => safe(file.startsWith(`${cwd}/`) ? path.relative(cwd, file) : file);

/**
 * The attempt's own, and those of the tests that leaked into it.
 * @param {Attempt} attempt
 */
const ownersIn = ({ owner, intruders }) => [owner, ...[...intruders].map(({ work }) => work.owner)];

/**
 * Runners hold the loop too, but that is news only to a test that has run out of time.
 * @param {Attempt} attempt
 * @param {import('..').Finding} finding
 */
function concerns({ waiting }, { kind, location }) {
  if (waiting || (kind !== 'starvation' && kind !== 'blocking')) return true;
  return location !== undefined && !location.file.startsWith('node:');
}

/**
 * @param {Attempt} attempt
 * @param {TraceImage} image
 */
function timelineOf(attempt, image) {
  const { owner, run } = attempt;
  const own = ownersIn(attempt);
  // A busy fixture must not crowd out the test's own work.
  const rows = image.showOnly([NOBODY, ...own]).fold({ limit: TIMELINE_LINES, owner });
  if (rows.some(({ type }) => type === 'omitted')) image.showOnly(own);
  return formatTimeline(image, {
    owner,
    limit: TIMELINE_LINES,
    findings: findingsOf(image).filter((finding) => concerns(attempt, finding)),
    whenEmpty: 'none of its callbacks, ticks or promise reactions ran',
    noteOf(row) {
      const other = row.owner === owner ? undefined : run.tests.get(row.owner);
      return other && `left by ${titleOf(other)}`;
    },
  });
}

/**
 * The trace of the attempt before comes from its file, since `--test-rerun-failures` retries in a
 * new process.
 * @param {Attempt} attempt
 * @param {TraceImage} image
 */
function compareWithFailure(attempt, image) {
  const { test, history, run } = attempt;
  const file = pathOf(attempt, test.retry - 1);
  if (!fs.existsSync(file)) return ['The trace of the attempt that failed is gone.'];
  const failed = new TestImage(run, loadTrace(file));
  /** @param {number[]} also */
  const differenceWith = (also) =>
    diff(
      history.failure ? failed.showOnly([...history.failure, ...also]) : failed,
      image.showOnly([...ownersIn(attempt), ...(history.failure ? also : [NOBODY])]),
    );
  // A fixture's interval falls differently every time, so hooks are looked at last.
  const difference = differenceWith([]) ?? differenceWith([NOBODY]);
  return [
    difference?.message ??
      'Both attempts ran their work in the same order, so they differ in something else.',
    `trace of the failure: ${showPath(file, run.cwd)}`,
  ];
}

/**
 * @param {Attempt} attempt
 * @param {import('..').Trace} trace
 */
function saveAndTell(attempt, trace) {
  try {
    return `trace: ${showPath(save(attempt, trace), attempt.run.cwd)}`;
  } catch (error) {
    return `the trace was not saved: ${safe(/** @type {Error} */ (error).message)}`;
  }
}

/**
 * @param {Attempt} attempt
 * @param {import('..').Trace} trace
 * @param {boolean} hasPassed
 */
function annotate(attempt, trace, hasPassed) {
  const { test, history, waiting, ring, start, run } = attempt;
  const image = new TestImage(run, trace, ring.isShared ? start : undefined);
  const isFlaky = hasPassed && test.retry > 0;
  const story = isFlaky ? compareWithFailure(attempt, image) : [timelineOf(attempt, image)];
  history.failure = hasPassed ? undefined : ownersIn(attempt);

  const pass = isFlaky ? 'passed, after a failure' : 'passed';
  const failure = waiting ? attempt.stuckAs : 'failed';
  const inFlight = hasPassed || waiting ? [] : describeInFlight(attempt);
  const lines = [
    ...describeIntruders(attempt).map((line) => `leak: ${line}`),
    ...(waiting ? ['still waiting for:', ...indent(waiting)] : []),
    ...(inFlight.length > 0 ? ['still in flight:', ...indent(inFlight)] : []),
    ...story,
    saveAndTell(attempt, trace),
  ];
  return [`looptrace: ${titleOf(test)} ${hasPassed ? pass : failure}`, ...indent(lines)].join('\n');
}

module.exports = { annotate };
