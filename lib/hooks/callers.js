'use strict';

// The program may replace it later.
const { captureStackTrace } = Error;

/**
 * The stack frames below `fn`, builtins included, without running a user's `prepareStackTrace`.
 * It takes microseconds, so it is for questions that come up once.
 * @param {import('./internals').Internals} internals
 * @param {Function} fn
 * @returns {NodeJS.CallSite[]}
 */
module.exports = function callersOf(internals, fn) {
  /** @type {{ stack?: unknown }} */
  const holder = {};
  const { overrideStackTrace } = internals.modules.errors;
  overrideStackTrace.set(
    holder,
    (/** @type {unknown} */ _, /** @type {unknown} */ frames) => frames,
  );
  captureStackTrace(holder, fn);
  return Array.isArray(holder.stack) ? holder.stack : [];
};
