'use strict';
// The text that goes with a test's result.

const fs = require('node:fs');
const path = require('node:path');
const { diff } = require('../report/diff');
const { findingsOf } = require('../report/findings');
const { formatTimeline } = require('../report/timeline');
const { safe } = require('../report/words');
const { slice } = require('../slice');
const { imageOf, loadTrace } = require('../trace');
const { describeIntruders, titleOf } = require('./leak-text');
const { pathOf, save } = require('./saved');

const TIMELINE_LINES = 30;

/**
 * @typedef {import('./run').Attempt} Attempt
 * @typedef {import('../image').TraceImage} TraceImage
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
 * @param {Attempt} attempt
 * @param {TraceImage} image
 */
function timelineOf({ owner, run, start, ring }, image) {
  const own = ring.isShared ? slice(image, { from: start }) : image;
  /** @param {import('../image').Row} row */
  function noteOf(row) {
    const other = row.owner === owner ? undefined : run.tests.get(row.owner);
    return other && `of ${titleOf(other)}`;
  }
  return formatTimeline(own, { owner, noteOf, limit: TIMELINE_LINES, findings: findingsOf(own) });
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
  const { failure } = history;
  const isAmongOthers = failure && (failure.hadCompany || attempt.hadCompany);
  const owners = isAmongOthers ? [failure.owner, attempt.owner] : undefined;
  const difference = diff(imageOf(loadTrace(file)), image, { owners });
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
 * @param {boolean} hasPassed
 */
function annotate(attempt, hasPassed) {
  const { test, history, waiting, owner, hadCompany } = attempt;
  const trace = attempt.ring.recorder.snapshot();
  const image = imageOf(trace);
  const isFlaky = hasPassed && test.retry > 0;
  const story = isFlaky ? compareWithFailure(attempt, image) : [timelineOf(attempt, image)];
  history.failure = hasPassed ? undefined : { owner, hadCompany };

  const outcome = isFlaky
    ? 'passed, after a failure'
    : hasPassed
      ? 'passed'
      : waiting
        ? 'timed out'
        : 'failed';
  const lines = [
    ...describeIntruders(attempt).map((line) => `leak: ${line}`),
    ...(waiting ? ['still waiting for:', ...indent(waiting)] : []),
    ...story,
    saveAndTell(attempt, trace),
  ];
  return [`looptrace: ${titleOf(test)} ${outcome}`, ...indent(lines)].join('\n');
}

module.exports = { annotate };
