'use strict';
// `mocha -r looptrace/mocha`: a root hook plugin, which Mocha also loads in each parallel worker.

const { hasFakeClock, say, startRun } = require('./start');

const RUNNER_FILES = /\/node_modules\/(mocha|workerpool|@sinonjs\/fake-timers)\//;

/**
 * @typedef {import('../runtime/addon').Untyped} Untyped
 * @typedef {import('./run').Run} Run
 */

/** @type {WeakSet<object>} Runnable's prototype, root suites, and errors that carry an annotation. */
const seen = new WeakSet();
/** @type {{ test: Untyped, attempt: import('./run').Attempt } | undefined} */
let current;

/**
 * Every reporter prints an error's stack, and in parallel mode little else leaves the worker.
 * @param {Untyped} error
 * @param {string} text
 */
function addToStack(error, text) {
  if (typeof error?.stack !== 'string' || seen.has(error)) return false;
  seen.add(error);
  return Reflect.set(error, 'stack', `${error.stack}\n\n${text}`);
}

/**
 * The test that a hook runs for, if it runs for each.
 * @param {Untyped} runnable
 */
function testOf(runnable) {
  if (runnable.type === 'test') return runnable;
  return /^"(before|after) each"/.test(runnable.title) ? runnable.ctx.currentTest : undefined;
}

/**
 * The last `afterEach` hook that runs for a test, or else the test.
 * @param {Untyped} test
 */
function lastStepOf(test) {
  let last = test;
  for (let suite = test.parent; suite; suite = suite.parent)
    last = suite.getHooks('afterEach').at(-1) ?? last;
  return last;
}

/**
 * An attempt lasts through its hooks, until something runs that is not its own.
 * @param {Run} run
 * @param {Untyped} test
 */
function turnTo(run, test) {
  if (current?.test === test) return current?.attempt;
  current?.attempt.end();
  current = test && {
    test,
    attempt: run.begin(test.retriedTest() ?? test, {
      name: test.titlePath().join(' > '),
      file: test.file,
    }),
  };
  return current?.attempt;
}

/**
 * @param {Run} run
 * @param {Untyped} prototype of tests and hooks
 */
function watchRunnables(run, prototype) {
  const { ownedBy } = require('../hooks/owners');
  const { frameless, replaceFunction } = require('../hooks/patch');

  /**
   * @param {Untyped} runnable
   * @param {Function} callback
   * @returns {Function} the callback to give Mocha's `run`
   */
  function prepare(runnable, callback) {
    const test = testOf(runnable);
    const attempt = turnTo(run, test);
    // It may yet switch its timeout off.
    const about = { global: globalThis, isUnlimited: () => runnable.timeout() === 0 };
    if (attempt === undefined) {
      const isRunning = () => runnable.duration === undefined;
      run.holds.watch({ ...about, name: runnable.title, isRunning });
      return callback;
    }
    const { fn } = runnable;
    const isInHook = runnable.type === 'hook';
    if (!isInHook && typeof fn === 'function') runnable.fn = attempt.own(fn);
    run.holds.watchTest(attempt, about);

    // A test calls `done` itself, and the runner goes on from inside that call.
    return ownedBy(0, (/** @type {Untyped} */ error) => {
      runnable.fn = fn;
      if (error?.code === 'ERR_MOCHA_TIMEOUT')
        attempt.noteTimeout({ isInHook, hasFakeTimers: hasFakeClock(globalThis) });
      const text = runnable.pending || (isInHook && !error) ? undefined : attempt.annotate(!error);
      if (text !== undefined && !addToStack(error, text)) say(text);
      if (runnable === lastStepOf(test)) attempt.windDown();
      callback(error);
    });
  }

  replaceFunction(prototype, 'run', (original) =>
    frameless(original, function (callback) {
      return original.bind(this, prepare(this, callback));
    }),
  ).apply();
}

/**
 * @param {Run} run
 * @param {Untyped} hook any that is running
 */
function attach(run, hook) {
  let root = hook.parent;
  while (root.parent) root = root.parent;
  if (seen.has(root)) return;
  seen.add(root);
  const prototype = Object.getPrototypeOf(Object.getPrototypeOf(hook));
  if (!seen.has(prototype)) watchRunnables(run, prototype);
  seen.add(prototype);

  run.beginFile(globalThis);
  // Added only now, so that it comes after the root hooks of the test files.
  root.afterAll('looptrace', () => {
    const report = run.reportLeaks();
    run.holds.afterTests();
    if (report?.failsRun) throw Object.assign(new Error(report.text), { stack: report.text });
    if (report) say(`\n${report.text}`);
  });
}

const run = startRun(RUNNER_FILES);
run?.expectFile();

/** @this {Untyped} */
function looptrace() {
  if (run) attach(run, this.runnable());
}

exports.mochaHooks = { beforeAll: looptrace };
if (/** @type {Untyped} */ (module).isPreloading)
  say('looptrace: give -r looptrace/mocha to mocha itself, not to node');
// Loaded from a test file or with `--file`, where Mocha looks for no plugin.
const { before, suiteSetup } = /** @type {Untyped} */ (globalThis);
(before ?? suiteSetup)?.(looptrace);
