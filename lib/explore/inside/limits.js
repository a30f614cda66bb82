'use strict';
// A test runner's time limit is lengthened by our delays, so that only a real hang reaches it.

// The functions that set the limit in Mocha, Jest, Vitest and node:test.
const SETTERS = ['resetTimeout', 'callAsyncCircusFn', 'runWithTimeout', 'stopTest'];

/**
 * @param {import('../types').Engine} engine
 * @param {ReturnType<typeof import('./sites')>} sites
 * @param {number} planned the delays of all threads, as far as they are known beforehand
 */
module.exports = (engine, sites, planned) =>
  /**
   * @param {import('../../runtime/addon').Untyped} timer
   * @param {NodeJS.CallSite[]} stack that set it
   */
  function lengthenIfLimit(timer, stack) {
    const callers = stack.filter((frame) => sites.ownerOf(frame) !== 'none').slice(0, 3);
    const isSetter = (/** @type {NodeJS.CallSite} */ frame) =>
      SETTERS.includes(String(frame.getFunctionName()?.split('.').at(-1)));
    if (!callers.some(isSetter) || sites.ownerOf(callers[0]) !== 'runner') return;

    const { _onTimeout: expire, _idleTimeout: limit } = timer;
    const before = engine.delayed();
    let granted = 0;
    engine.note('limit', limit);
    timer._onTimeout = (/** @type {unknown[]} */ ...args) => {
      const owed = Math.max(engine.delayed() - before, planned) - granted;
      if (owed <= 0) {
        engine.note('expired', limit);
        return expire.apply(timer, args);
      }
      granted += owed;
      timer._idleTimeout = Math.ceil(owed) + 1;
      timer.refresh();
    };
  };
