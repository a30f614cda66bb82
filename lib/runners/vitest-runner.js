'use strict';
// Joins the steps of Vitest's TestRunner. A `beforeEach` could not run a test as its own owner.

const { hasFakeClock, say, startRun } = require('./start');

const RUNNER_FILES = /\/node_modules\/(vitest[^/]*|@vitest\/[^/]+|vite|@sinonjs\/fake-timers)\//;
const TIMED_OUT = /^(Test|Hook) timed out/;

/**
 * @typedef {import('../addon').Untyped} Untyped
 * @typedef {import('./run').Attempt} Attempt
 */

const run = startRun(RUNNER_FILES);
/** @type {WeakSet<object>} */
const attached = new WeakSet();
/** @type {WeakMap<object, Attempt>} */
const attempts = new WeakMap();

/**
 * @param {Untyped} task
 * @returns {string}
 */
const fullName = ({ name, suite }) => (suite ? `${fullName(suite)} > ${name}` : name);

/**
 * A fixture of `test.extend` is set up inside the first test that uses it, and may outlive that
 * test. The only sign is that Vitest then puts the value on the context, just before it goes on.
 * @param {Untyped} test
 */
function watchFixtures(test) {
  const callersOf = require('../hooks/callers');
  const { reachInternals } = require('../hooks/internals');
  /** @type {NonNullable<ProxyHandler<object>['set']>} */
  function set(target, key, value, receiver) {
    const [caller] = callersOf(reachInternals(), set);
    if (RUNNER_FILES.test(caller?.getFileName() ?? '')) attempts.get(test)?.disownSoFar();
    return Reflect.set(target, key, value, receiver);
  }
  Object.setPrototypeOf(test.context, new Proxy(Object.getPrototypeOf(test.context), { set }));
}

/**
 * @param {Attempt} attempt
 * @param {Untyped} error
 * @param {Untyped} global
 */
function noteIfTimeout(attempt, error, global) {
  const [, where] = TIMED_OUT.exec(error?.message) ?? [];
  if (where)
    attempt.noteTimeout({ isInHook: where === 'Hook', hasFakeTimers: hasFakeClock(global) });
}

/**
 * @param {Untyped} test
 * @param {Attempt} attempt
 * @param {Untyped} global
 */
function finish(test, attempt, global) {
  const { result } = test;
  const hasPassed = (result.state === 'pass') !== Boolean(test.fails);
  if (!hasPassed) noteIfTimeout(attempt, result.errors?.at(-1), global);
  const text = result.pending ? undefined : attempt.annotate(hasPassed);
  attempt.end();
  if (text === undefined) return;

  // The JSON report has no annotations, and the default one shows none of a test that passes.
  test.meta.looptrace = text;
  if (hasPassed) return say(text);
  // Vitest takes an annotation only from a test that is running.
  const { state } = result;
  result.state = 'run';
  try {
    return test.context.annotate(text, 'looptrace');
  } finally {
    result.state = state;
  }
}

/**
 * @param {Untyped} TestRunner
 * @param {typeof globalThis} global the one that tests see
 */
function attach(TestRunner, global) {
  if (run === undefined) return;
  run.beginFile(global);
  const { prototype } = TestRunner;
  if (attached.has(prototype)) return;
  attached.add(prototype);
  const { onBeforeTryTask, onAfterRunSuite } = prototype;

  Object.assign(prototype, {
    /**
     * @param {Untyped} test
     * @param {{ retry: number }} options
     */
    onBeforeTryTask(test, options) {
      if (!attempts.has(test)) watchFixtures(test);
      const attempt = run.begin(test, {
        name: fullName(test),
        file: test.file.filepath,
        retry: options.retry,
      });
      attempts.set(test, attempt);
      // These run after `afterEach`, and from the last to the first.
      test.onFinished = [() => finish(test, attempt, global), ...(test.onFinished ?? [])];
      return onBeforeTryTask.call(this, test, options);
    },

    /** @param {Untyped} test */
    runTask(test) {
      const attempt = /** @type {Attempt} */ (attempts.get(test));
      const result = attempt.own(TestRunner.getTestFn(test))();
      result?.then?.(undefined, (/** @type {unknown} */ error) =>
        noteIfTimeout(attempt, error, global),
      );
      return result;
    },

    /** @param {Untyped} suite */
    onAfterRunSuite(suite) {
      const report = 'filepath' in suite ? run.reportLeaks() : undefined;
      if (report?.failsRun) {
        suite.result.state = 'fail';
        suite.result.errors = [
          ...(suite.result.errors ?? []),
          { name: 'Error', message: report.text },
        ];
      } else if (report) {
        say(report.text);
      }
      return onAfterRunSuite.call(this, suite);
    },
  });
}

module.exports = { attach };
