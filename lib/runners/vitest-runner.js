'use strict';
// Joins the steps of Vitest's TestRunner. A `beforeEach` could not run a test as its own owner.

const { hasFakeClock, startRun } = require('./start');
const { print, showAnnotation } = require('./vitest-output');

const RUNNER_FILES = /\/node_modules\/(vitest[^/]*|@vitest\/[^/]+|vite|@sinonjs\/fake-timers)\//;
const OWN_FRAME = /^\s+at .*\/lib\/runners\/vitest-runner\.js:\d/;
const TIMED_OUT = /^(Test|Hook) timed out/;

/**
 * @typedef {import('../runtime/addon').Untyped} Untyped
 * @typedef {import('./run').Attempt} Attempt
 *
 * @typedef {object} Try an attempt that has not been finished
 * @property {Attempt} attempt
 * @property {number} earlierErrors Vitest keeps the errors of all attempts in one list
 * @property {Untyped} runner
 */

const run = startRun(RUNNER_FILES);
/** @type {WeakSet<object>} */
const attached = new WeakSet();
/** @type {Map<Untyped, Try>} by test */
const tries = new Map();
/** @type {WeakMap<object, boolean>} by test, whether its last attempt passed */
const outcomes = new WeakMap();

/**
 * Vitest 1 puts a file's top level in a suite that has no name.
 * @param {Untyped} task
 * @returns {string[]}
 */
const namesOf = (task) =>
  task === undefined || 'filepath' in task
    ? []
    : [...namesOf(task.suite), task.name].filter(Boolean);

/** @param {Untyped} test */
const isSkipped = ({ result }) => result.state === 'skip' || Boolean(result.pending);

/**
 * Whether Vitest has settled its result.
 * @param {Untyped} test
 */
const isOver = ({ mode, result }) => mode === 'skip' || result.duration !== undefined;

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
    if (RUNNER_FILES.test(caller?.getFileName() ?? '')) tries.get(test)?.attempt.disownSoFar();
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
 * Takes `runTask` out of the stack of an error that a test made before its first `await`.
 * @param {Untyped} error Vitest's copy of it
 */
function dropOwnFrame(error) {
  if (typeof error?.stack !== 'string') return;
  const lines = error.stack.split('\n');
  error.stack = lines.filter((/** @type {string} */ line) => !OWN_FRAME.test(line)).join('\n');
}

/**
 * Ends the test's attempt, if it has one.
 * @param {Untyped} test
 * @param {Untyped} global
 */
function finish(test, global) {
  const current = tries.get(test);
  if (current === undefined) return;
  tries.delete(test);
  const { attempt, earlierErrors, runner } = current;
  const errors = test.result.errors?.slice(earlierErrors) ?? [];
  const hasThrown = errors.length > 0;
  const hasPassed = isOver(test) ? test.result.state !== 'fail' : hasThrown === Boolean(test.fails);
  outcomes.set(test, hasPassed);
  for (const error of errors) {
    dropOwnFrame(error);
    noteIfTimeout(attempt, error, global);
  }
  const text = isSkipped(test) ? undefined : attempt.annotate(hasPassed);
  attempt.end();
  if (text !== undefined) showAnnotation(runner, test, text, hasPassed);
}

/**
 * `onFinished` is the best moment to finish, but up to Vitest 3.0 it does not come for a test that
 * skips itself, nor in Vitest 1 before a retry or after another such hook has thrown.
 * @param {Untyped} global
 * @param {Untyped} [next] the test that is about to be tried
 */
function finishOverdue(global, next) {
  for (const test of tries.keys()) if (test === next || isOver(test)) finish(test, global);
}

/**
 * @param {Untyped} TestRunner
 * @param {typeof globalThis} global the one that tests see
 */
function attach(TestRunner, global) {
  if (run === undefined) return;
  run.beginFile(global);
  run.expectFile();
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
      finishOverdue(global, test);
      if (!outcomes.has(test)) watchFixtures(test);
      const attempt = run.begin(test, {
        name: namesOf(test).join(' > '),
        file: test.file.filepath,
        // Before Vitest 5, a `test.fails` that has failed as it should is retried too.
        retry: outcomes.get(test) ? 0 : options.retry,
      });
      tries.set(test, { attempt, earlierErrors: test.result.errors?.length ?? 0, runner: this });
      if (test.timeout === 0 || test.timeout === Number.POSITIVE_INFINITY)
        run.holds.watchTest(attempt, { global });
      // These run after `afterEach`, and from the last to the first.
      test.onFinished = [() => finish(test, global), ...(test.onFinished ?? [])];
      return onBeforeTryTask.call(this, test, options);
    },

    /** @param {Untyped} test */
    runTask(test) {
      const { attempt } = /** @type {Try} */ (tries.get(test));
      const result = attempt.own(TestRunner.getTestFn(test))();
      result?.then?.(undefined, (/** @type {unknown} */ error) =>
        noteIfTimeout(attempt, error, global),
      );
      return result;
    },

    /** @param {Untyped} suite */
    onAfterRunSuite(suite) {
      finishOverdue(global);
      const report = 'filepath' in suite ? run.reportLeaks() : undefined;
      if (report?.failsRun) {
        suite.result.state = 'fail';
        suite.result.errors = [
          ...(suite.result.errors ?? []),
          { name: 'Error', message: report.text },
        ];
      } else if (report) {
        print(this, suite, report.text);
      }
      return onAfterRunSuite.call(this, suite);
    },
  });
}

module.exports = { attach };
