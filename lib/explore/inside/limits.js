'use strict';
// A test runner's time limit is lengthened by our delays, so that only a real hang reaches it.

// The functions that set the limit in Mocha, Jest, Vitest and node:test.
const SETTERS = ['resetTimeout', 'callAsyncCircusFn', 'runWithTimeout', 'stopTest'];

/** @param {import('./frames').Frame[]} stack with a runner's frame at its top */
const setsLimit = (stack) =>
  stack.slice(0, 3).some((frame) => SETTERS.includes(String(frame.name().split('.').at(-1))));

/**
 * @param {import('../../runtime/addon').Untyped} timer
 * @param {import('../types').Engine} engine
 */
function lengthen(timer, engine) {
  const { _onTimeout: expire, _idleTimeout: limit } = timer;
  let granted = engine.delayed();
  engine.note('limit', limit);
  timer._onTimeout = (/** @type {unknown[]} */ ...args) => {
    const owed = engine.delayed() - granted;
    if (owed <= 0) {
      engine.note('expired', limit);
      return expire.apply(timer, args);
    }
    granted += owed;
    timer._idleTimeout = Math.ceil(owed) + 1;
    timer.refresh();
  };
}

module.exports = { lengthen, setsLimit };
