'use strict';
// Puts looptrace's texts where the person who runs Vitest will see them. Nothing here is awaited:
// a round trip to the main process would let timers run between two tests that otherwise would not.
// Vitest itself waits for such calls before it ends a worker.

const { say } = require('./start');

/** @typedef {import('../runtime/addon').Untyped} Untyped */

// A forked worker cannot tell whether Vitest writes to a terminal, but in CI it never redraws.
const mayRedraw = !process.env.CI;

const ignore = () => {};

/**
 * From Vitest 3.2 on.
 * @param {Untyped} runner
 */
const takesAnnotations = (runner) => typeof runner.onTestAnnotate === 'function';

/**
 * @param {Untyped} runner
 * @param {Untyped} task the test or the file that the text is about
 * @param {string} text
 */
function print(runner, task, text) {
  if (!mayRedraw || takesAnnotations(runner)) return say(text);
  // Older reporters redraw their list over whatever they have not printed themselves.
  const log = { type: 'stderr', content: `${text}\n`, taskId: task.id, time: 0, size: 1 };
  runner.workerState.rpc.onUserConsoleLog(log)?.catch(ignore);
}

/**
 * @param {Untyped} runner
 * @param {Untyped} test
 * @param {string} text
 * @param {boolean} hasPassed
 */
function showAnnotation(runner, test, text, hasPassed) {
  // The JSON report has no annotations, and the default one shows none of a test that passes.
  test.meta.looptrace = text;
  if (hasPassed || !takesAnnotations(runner)) print(runner, test, text);
  else runner.onTestAnnotate(test, { message: text, type: 'looptrace' }).catch(ignore);
}

module.exports = { print, showAnnotation };
