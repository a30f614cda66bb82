'use strict';
// `node -r looptrace/node-test --test`. Node's public hooks cannot tell a test's function from the
// hooks around it, and would start a test run in every process that a test forks. So this watches
// the runner's own Test class, and does nothing until a test runs.

const { startRun } = require('./start');

const RUNNER_FILES = /^node:internal\/test_runner\//;
/** How long after the last test a process that is still alive counts as held open. */
const HELD_OPEN = 1001;

/** @typedef {import('../runtime/addon').Untyped} Untyped */

/**
 * @param {Untyped} test
 * @returns {string}
 */
const fullName = ({ name, parent }) => (parent.parent ? `${fullName(parent)} > ${name}` : name);

/** @param {import('./run').Run} run */
function attach(run) {
  const { ownedBy } = require('../hooks/owners');
  const { frameless, replaceFunction } = require('../hooks/patch');
  const internals = require('../hooks/internals').reachInternals();
  const { Test } = internals.modules.tests;
  const { setUnrefTimeout } = internals.modules.timers;
  const realSetTimeout = setTimeout;
  /** @type {WeakMap<object, import('./run').Attempt>} */
  const attempts = new WeakMap();
  /** @type {NodeJS.Timeout | undefined} */
  let lull;

  /**
   * Calls `observer` before a method, which then runs as nobody's work.
   * @param {string} method
   * @param {(test: Untyped, argument: Untyped) => void} observer
   */
  function watch(method, observer) {
    const observe = ownedBy(0, observer);
    replaceFunction(Test.prototype, method, (original) => {
      const unowned = ownedBy(0, original);
      return frameless(original, function (argument) {
        observe(this, argument);
        return unowned;
      });
    }).apply();
  }

  /**
   * @param {Untyped} test
   * @returns {import('./run').Attempt | undefined}
   */
  const attemptAround = ({ parent }) => parent && (attempts.get(parent) ?? attemptAround(parent));

  /** @param {Untyped} root */
  function reportLeaks(root) {
    const report = run.reportLeaks();
    if (report === undefined) return;
    for (const line of report.text.split('\n')) root.reporter.diagnostic(0, root.loc, line);
    if (report.failsRun) process.exitCode = 1;
  }

  /**
   * A leaked interval keeps the run from ever ending, which is when a report is needed most.
   * @param {Untyped} root
   */
  function reportIfHeldOpen(root) {
    const isCleaningUp = root.hooks.after.some(
      (/** @type {Untyped} */ hook) => hook.startTime && !hook.passed && !hook.error,
    );
    if (root.activeSubtests > 0 || isCleaningUp) lull?.refresh();
    else if (!root.reported) reportLeaks(root);
  }

  watch('run', (test) => {
    // Hooks, suites and whole files are subclasses.
    if (test.constructor !== Test || test.parent === null || test.skipped) return;
    if (run.tests.size === 0) run.beginFile(globalThis);
    const attempt = run.begin(test, {
      name: fullName(test),
      file: test.entryFile ?? test.loc?.file,
      // A test that passed in an earlier run is only replayed.
      retry: test.passedAttempt === undefined ? test.attempt : 0,
      parent: attemptAround(test),
    });
    attempts.set(test, attempt);
    test.fn = attempt.own(test.fn);
  });

  watch('fail', (test, error) => {
    const attempt = attempts.get(test);
    if (attempt === undefined || test.error !== null) return;
    const isInHook = error?.failureType === 'hookFailed';
    const isCancelled = error?.failureType === 'cancelledByParent';
    const hasTimedOut = isInHook
      ? typeof error.cause === 'string' && error.cause.startsWith('test timed out')
      : error?.failureType === 'testTimeoutFailure';
    if (isCancelled) attempt.stuckAs = 'never finished';
    if (isCancelled || hasTimedOut)
      attempt.noteTimeout({ isInHook, hasFakeTimers: setTimeout !== realSetTimeout });
  });

  watch('postRun', (test) => {
    if (test.parent === null && !test.reported) reportLeaks(test);
    const attempt = attempts.get(test);
    if (attempt === undefined) return;
    attempts.delete(test);
    const text = test.skipped || test.isTodo ? undefined : attempt.annotate(test.passed);
    // TAP would put all the lines of one diagnostic on one.
    for (const line of text?.split('\n') ?? []) test.diagnostic(line);
    attempt.end();
    lull = lull?.refresh() ?? setUnrefTimeout(reportIfHeldOpen.bind(null, test.root), HELD_OPEN);
  });
}

const run = startRun(RUNNER_FILES);
require('../preload/tree').handOn(
  __filename,
  {},
  run && require('../runtime/native').shared.internals,
);
if (run) attach(run);
