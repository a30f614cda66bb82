'use strict';
// Follows the events of jest-circus, Jest's runner, for one test file.

const { hasFakeClock, say, startRun } = require('./start');

const RUNNER_FILES = /\/node_modules\/(jest[^/]*|@jest\/[^/]+|expect|@sinonjs\/fake-timers)\//;

/** @typedef {import('../addon').Untyped} Untyped */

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
  /** @type {Map<object, { attempt: import('./run').Attempt, fn: Function }>} */
  const running = new Map();
  let file = '';

  return ({ name, test, error }, state) => {
    const { attempt, fn } = running.get(test) ?? {};
    switch (name) {
      case 'run_start':
        file = global[Symbol.for('$$jest-matchers-object')]?.state.testPath;
        run.beginFile(global);
        break;
      case 'test_started': {
        // After a `beforeAll` has failed, the test does not run.
        if (test.errors.length > 0) break;
        const attempt = run.begin(test, { name: fullName(test), file });
        running.set(test, { attempt, fn: test.fn });
        test.fn = attempt.own(test.fn);
        break;
      }
      case 'hook_failure':
      case 'test_fn_failure':
        if (typeof error === 'string' && error.startsWith('Exceeded timeout')) {
          attempt?.noteTimeout({
            isInHook: name === 'hook_failure',
            hasFakeTimers: hasFakeClock(global),
          });
        }
        break;
      case 'test_done': {
        if (attempt === undefined) break;
        running.delete(test);
        test.fn = fn;
        const hasPassed = test.errors.length === 0;
        const text = attempt.annotate(hasPassed);
        attempt.end();
        if (text !== undefined && hasPassed) say(text);
        else if (text !== undefined) test.errors.push(asError(text));
        break;
      }
      case 'run_finish': {
        const report = run.reportLeaks();
        if (report?.failsRun) state.unhandledErrors.push(asError(report.text));
        else if (report) say(report.text);
      }
    }
  };
}

module.exports = { handlerFor };
