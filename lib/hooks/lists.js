'use strict';
// Node's lists of timers and immediates.

const { allOf, overrideMethods, replaceFunction } = require('./patch');

/** @typedef {import('../runtime/addon').Untyped} Untyped */

/**
 * @param {import('./internals').Internals} internals
 * @param {Record<'timerSet' | 'timerCleared' | 'immediateSet' | 'immediateCleared', (work: Untyped) => void>} observers
 *   A timer is also set when it is refreshed or repeats.
 */
module.exports = function watchLists({ modules: { timerLists, timers } }, observers) {
  const { timerSet, timerCleared, immediateSet, immediateCleared } = observers;
  const { Timeout, immediateQueue } = timers;
  // Once Node has queued the work, a full stack must not make its call throw.
  return allOf([
    replaceFunction(timerLists, 'append', (append) => (list, timer) => {
      append(list, timer);
      try {
        if (timer instanceof Timeout) timerSet(timer);
      } catch {}
    }),
    replaceFunction(timerLists, 'remove', (remove) => (timer) => {
      remove(timer);
      if (timer._destroyed || !timer._onTimeout) timerCleared(timer);
    }),
    overrideMethods(immediateQueue, (inherited) => ({
      __proto__: inherited,
      /** @param {Untyped} immediate */
      append(immediate) {
        super.append(immediate);
        try {
          immediateSet(immediate);
        } catch {}
      },
      /** @param {Untyped} immediate */
      remove(immediate) {
        super.remove(immediate);
        immediateCleared(immediate);
      },
    })),
  ]);
};
