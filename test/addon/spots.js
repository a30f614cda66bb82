'use strict';

const PHASES = ['timers', 'idle', 'prepare', 'check', 'close'];

/** The spots from which the addon at `file` calls JavaScript, `times` times each. */
function foreignSpots(file, { times = 1, isBare = false } = {}) {
  const { watch, fromThread } = require(file);
  const inPhase = (phase) => (fn) => {
    // Prepare and check handles do not wake the loop.
    const waker = setInterval(() => {}, 1);
    let left = times;
    watch(phase, times, isBare, () => {
      if (--left === 0) clearInterval(waker);
      fn();
    });
  };
  return {
    ...Object.fromEntries(PHASES.map((phase) => [`foreign ${phase}`, inPhase(phase)])),
    'foreign poll': (fn) => fromThread(times, fn),
  };
}

module.exports = { foreignSpots };
