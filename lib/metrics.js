'use strict';
// `recorder.metrics()`: the thread's running totals, less what they were when the recorder started.

const { native, PHASES } = require('./runtime/native');

const FIRST_PHASE = 6;
const MILLISECOND = 1e6;

/**
 * @param {import('./runtime/addon').RingHandle} ring
 * @param {Float64Array} [baseline] what an earlier call gave
 */
function takeTotals(ring, baseline) {
  const totals = new Float64Array(FIRST_PHASE + PHASES.length);
  native.takeTotals(ring, totals);
  // The first is the longest turn, which is no total.
  for (let i = 1; baseline && i < totals.length; i++) totals[i] -= baseline[i];
  return totals;
}

/**
 * @param {Float64Array} totals
 * @returns {import('.').Metrics}
 */
function metricsOf(totals) {
  const [longestTurn, iterations, asleep, callbacks, ticks, microtasks] = totals;
  const times = PHASES.map((phase, i) => [phase, totals[FIRST_PHASE + i] / MILLISECOND]);
  return {
    iterations,
    phases: Object.fromEntries(times),
    asleep: asleep / MILLISECOND,
    callbacks,
    ticks,
    microtasks,
    longestTurn: longestTurn / MILLISECOND,
  };
}

module.exports = { metricsOf, takeTotals };
