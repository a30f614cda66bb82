'use strict';
// `node -r looptrace/node-test --test`. Node's public hooks cannot tell a test's function from the
// hooks around it, and would start a test run in every process that a test forks. So this watches
// the runner's own Test class, and in a fork does nothing until a test runs.

const { say, startRun } = require('./start');

const RUNNER_FILES = /^node:internal\/test_runner\//;

/** @typedef {import('../runtime/addon').Untyped} Untyped */

/**
 * @param {Untyped} test
 * @returns {string}
 */
const fullName = ({ name, parent }) => (parent.parent ? `${fullName(parent)} > ${name}` : name);

/** @param {Untyped} hook */
const isRunning = ({ startTime, passed, error }) => Boolean(startTime) && !passed && !error;

/** @param {Untyped} test or a hook */
const isUnlimited = ({ timeout }) => timeout === null || timeout === Number.POSITIVE_INFINITY;

/** @param {import('./run').Run} run */
function attach(run) {
  const { ownedBy } = require('../hooks/owners');
  const { frameless, replaceFunction } = require('../hooks/patch');
  const internals = require('../hooks/internals').reachInternals();
  const { Test } = internals.modules.tests;
  const realSetTimeout = setTimeout;
  /** @type {WeakMap<object, import('./run').Attempt>} */
  const attempts = new WeakMap();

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

  /**
   * @param {Untyped} root
   * @param {string} text
   */
  function tell(root, text) {
    for (const line of text.split('\n')) root.reporter.diagnostic(0, root.loc, line);
  }

  /** @param {Untyped} root */
  function reportLeaks(root) {
    const report = run.reportLeaks();
    if (report) tell(root, report.text);
    if (report?.failsRun) process.exitCode = 1;
  }

  /**
   * Node ends a run only once the loop is empty, which a leak may keep it from ever being.
   * @param {Untyped} root
   */
  function watchForLull(root) {
    run.holds.afterTests({
      isOver: () => root.activeSubtests === 0 && !root.hooks.after.some(isRunning),
      onLull: () => root.reported || reportLeaks(root),
      tell: (text) => (root.reported ? say(text) : tell(root, text)),
    });
  }

  const { getOptionValue } = internals.modules.options;
  const spawnsFiles = getOptionValue('--test') && !process.env.NODE_TEST_CONTEXT;
  if (!spawnsFiles && !process.send && internals.threadId === 0) run.expectFile();

  watch('run', (test) => {
    if (test.constructor.name === 'TestHook' && isUnlimited(test)) {
      const name = `${test.hookType ?? ''} hook`.trim();
      run.holds.watch({ name, isRunning: () => isRunning(test), global: globalThis });
    }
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
    if (isUnlimited(test)) run.holds.watchTest(attempt, { global: globalThis });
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
    if (test.constructor === Test && test.parent !== null) watchForLull(test.root);
    const attempt = attempts.get(test);
    if (attempt === undefined) return;
    attempts.delete(test);
    const text = test.skipped || test.isTodo ? undefined : attempt.annotate(test.passed);
    // TAP would put all the lines of one diagnostic on one.
    for (const line of text?.split('\n') ?? []) test.diagnostic(line);
    attempt.end();
  });
}

const run = startRun(RUNNER_FILES);
require('../preload/tree').handOn(
  __filename,
  {},
  run && require('../runtime/native').shared.internals,
);
if (run) attach(run);
