'use strict';
// Chooses delays from what the first run showed: who ran before whom, and whether that had to be.

const { graphOf, judge } = require('../order/judge');
const { decisionAt } = require('./decisions');
const { pick } = require('./random');
const { tracedThreads } = require('./traced');

/**
 * @typedef {import('./types').Happening} Happening
 * @typedef {import('./types').Item} Item
 * @typedef {import('./types').Thread} Thread
 */

const RIVALS = 64;
const PASSED_OVER = 8;
const VISITS = 1000;
const JUDGED_PER_RUN = 40;
// Just past the rival, or past what the rival leads to as well.
const MARGINS = [0.005, 0.1, 1, 5];

/**
 * The happenings soon after one that do not descend from it.
 * @param {Happening[]} happenings
 * @param {number} index
 * @param {number} reach
 */
function rivalsOf(happenings, index, reach) {
  const { item, time } = happenings[index];
  /** @type {Set<Item | undefined>} */
  const descendants = new Set([item]);
  return happenings.slice(index + 1, index + RIVALS).filter((other) => {
    if (descendants.has(other.item.cause)) descendants.add(other.item);
    return !descendants.has(other.item) && other.item.site.isSearched && other.time - time < reach;
  });
}

/**
 * Returns a function that aims one run. Each of its delays puts one item behind a rival. They do
 * not overlap, so a single run tries something in every test of a suite.
 * @param {import('./types').Run} first a traced one
 * @param {number} maxDelay
 */
function aimsFrom(first, maxDelay) {
  const traced = tracedThreads(first);

  /**
   * @param {Thread} thread
   * @param {() => number} random
   */
  function* aimAt(thread, random) {
    const { happenings } = thread;
    const trace = traced.get(thread);
    /** @param {Happening[]} pair */
    function isGuaranteed(...pair) {
      const [a, b] = pair.map((happening) => trace?.callbackOf(happening));
      return trace && a && b && judge(graphOf(trace.image), a, b, VISITS).verdict === 'guaranteed';
    }
    const contested = happenings.flatMap((happening, index) =>
      happening.item.site.isSearched && rivalsOf(happenings, index, maxDelay).length > 0
        ? index
        : [],
    );
    let judged = 0;
    let free = 0;
    for (let at = 0; at < contested.length; ) {
      const window = Math.min(PASSED_OVER, contested.length - at);
      at += Math.floor(random() * window);
      const index = contested[at++];
      if (index < free) continue;
      const [held, rival] = [
        happenings[index],
        pick(rivalsOf(happenings, index, maxDelay), random),
      ];
      if (judged++ < JUDGED_PER_RUN && isGuaranteed(held, rival)) continue;
      const ms = Math.min(rival.time - held.time + pick(MARGINS, random), maxDelay);
      yield decisionAt(held, ms);
      free = happenings.indexOf(rival, index) + 1;
    }
  }

  return (/** @type {() => number} */ random) =>
    first.threads.flatMap((thread) => [...aimAt(thread, random)]);
}

module.exports = { aimsFrom };
