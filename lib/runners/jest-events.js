'use strict';
// Follows the events of jest-circus, Jest's runner, for one test file.

const { concurrentTestsIn, ownOnCall, whenSettled } = require('./jest-concurrent');
const { hasFakeClock, say, startRun } = require('./start');

const RUNNER_FILES = /\/node_modules\/(jest[^/]*|@jest\/[^/]+|expect|@sinonjs\/fake-timers)\//;

/**
 * @typedef {import('../runtime/addon').Untyped} Untyped
 *
 * @typedef {object} Try an attempt whose result Jest has yet to give
 * @property {import('./run').Attempt} attempt
 * @property {Function} [fn] the test's function, while another stands in for it
 * @property {boolean} [hasCalledFn] for a concurrent test
 * @property {string} [text] its annotation, if that is known already
 */

const run = startRun(RUNNER_FILES);
/** @type {WeakSet<object>} */
const followed = new WeakSet();

/**
 * @param {Untyped} test or a describe block
 * @returns {string}
 */
const fullName = ({ name, parent }) => (parent.parent ? `${fullName(parent)} > ${name}` : name);

/**
 * Jest prints an error's stack as it stands.
 * @param {string} text
 */
const asError = (text) => ({ message: text, stack: text, toString: () => text });

/**
 * @param {Untyped} global of the file's sandbox
 * @returns {(event: Untyped, state: Untyped) => void}
 */
function handlerFor(global) {
  if (run === undefined || followed.has(global)) return () => {};
  followed.add(global);
  run.expectFile();
  /** @type {Map<object, Try>} */
  const tries = new Map();
  /** @type {Map<object, string | undefined>} by concurrent test, the annotation of its last call */
  const lastTexts = new Map();
  let file = '';

  /** @param {Untyped} test */
  const tryOf = (test) =>
    tries.getOrInsertComputed(test, () => ({
      attempt: run.begin(test, { name: fullName(test), file }),
    }));

  /** @param {Untyped} test a concurrent one, whose function is about to be called */
  function attemptForCall(test) {
    // Jest 29 calls it even if it has given up on the test while that was in the queue.
    if (test.status === 'done' && !tries.has(test)) return undefined;
    const current = tryOf(test);
    const { attempt } = current;
    current.hasCalledFn = true;
    attempt.isAhead = test.invocations === 0;
    if (attempt.isAhead) {
      whenSettled(test, (hasPassed) => {
        if (!attempt.isAhead) return;
        if (!hasPassed) current.text = attempt.annotate(false);
        attempt.stop();
      });
    }
    return attempt;
  }

  return ({ name, test, error }, state) => {
    const current = tries.get(test);
    switch (name) {
      case 'run_start':
        file = global[Symbol.for('$$jest-matchers-object')]?.state.testPath;
        run.beginFile(global);
        for (const each of concurrentTestsIn(state.rootDescribeBlock))
          each.fn = ownOnCall(each.fn, () => attemptForCall(each));
        break;
      case 'test_started': {
        if (current) current.attempt.isAhead = false;
        // After a `beforeAll` has failed, the test does not run.
        if (test.errors.length > 0) break;
        const started = tryOf(test);
        if (test.concurrent) break;
        started.fn = test.fn;
        test.fn = started.attempt.own(test.fn);
        break;
      }
      case 'hook_failure':
      case 'test_fn_failure':
        // Jest 29 retries a concurrent test by waiting for the same call again.
        if (name === 'test_fn_failure' && current && !current.hasCalledFn)
          current.text = lastTexts.get(test);
        if (typeof error === 'string' && error.startsWith('Exceeded timeout')) {
          current?.attempt.noteTimeout({
            isInHook: name === 'hook_failure',
            hasFakeTimers: hasFakeClock(global),
          });
        }
        break;
      case 'test_done': {
        if (current === undefined) break;
        const { attempt, fn } = current;
        tries.delete(test);
        if (fn) test.fn = fn;
        const hasPassed = test.errors.length === 0;
        const text = current.text ?? attempt.annotate(hasPassed);
        attempt.end();
        if (current.hasCalledFn && !hasPassed) lastTexts.set(test, text);
        if (text !== undefined && hasPassed) say(text);
        else if (text !== undefined) test.errors.push(asError(text));
        break;
      }
      case 'run_finish': {
        const report = run.reportLeaks();
        run.holds.afterTests();
        if (report?.failsRun) state.unhandledErrors.push(asError(report.text));
        else if (report) say(report.text);
      }
    }
  };
}

module.exports = { handlerFor };
