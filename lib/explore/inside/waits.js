'use strict';
// The calls with which a program waits on purpose. They take their real time on any clock, even if
// the thread was too short of a core to get to sleep.

const { allOf, lookingLike, replaceFunction } = require('../../hooks/patch');

/**
 * @param {import('../../hooks/internals').Internals} internals
 * @param {import('../types').Engine} engine
 */
module.exports = function timeWaits({ bindings }, engine) {
  /** @param {import('../../runtime/addon').AnyFunction} wait */
  const timed = (wait) =>
    lookingLike(wait, (...args) => {
      engine.beginWait();
      try {
        return wait(...args);
      } finally {
        engine.endWait();
      }
    });
  return allOf([
    replaceFunction(Atomics, 'wait', timed),
    replaceFunction(bindings.spawnSync, 'spawn', timed),
  ]);
};
