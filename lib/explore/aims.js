'use strict';
// Chooses delays from what a run showed: who ran before whom, and whether that had to be.

const { graphOf, judge } = require('../order/judge');
const { decisionAt, delaysFor } = require('./decisions');
const { pick } = require('./random');
const { tracedThreads } = require('./traced');

/**
 * @typedef {import('./types').Happening} Happening
 * @typedef {import('./types').Item} Item
 * @typedef {import('./types').Thread} Thread
 */

const RIVALS = 64;
const VISITS = 1000;
const JUDGED_PER_RUN = 40;
const MOST_PER_RUN = 2000;
// The share of delays that let every rival go first.
const PAST_ALL = 0.6;
const WRITES =
  /^fs\.(open|write|f?truncate|unlink|rmdir|mkdir|rename|(sym)?link|copyFile|.?ch|.?utimes)/;
// Just past the rival, or past what the rival leads to as well.
const MARGINS = [0.005, 0.1, 1, 5];

/**
 * What the program did, and the timers that it set and never reached: a timeout is a rival too.
 * @param {Thread} thread
 * @returns {Happening[]}
 */
function courseOf({ happenings, items }) {
  const reached = new Set(happenings.map(({ item }) => item));
  const unreached = items
    .filter((item) => item.what === 'timer' && !reached.has(item))
    .map((item) => ({
      item,
      stage: /** @type {const} */ ('run'),
      time: item.made + item.duration,
      realTime: -1,
    }));
  return [...happenings, ...unreached]
    .filter(({ item }) => item.site.isSearched)
    .sort((a, b) => a.time - b.time);
}

/**
 * The places of the happenings soon after one that do not descend from it.
 * @param {Happening[]} course
 * @param {number} index
 * @param {number} reach
 */
function rivalsOf(course, index, reach) {
  const { item, time } = course[index];
  /** @type {Set<Item | undefined>} */
  const descendants = new Set([item]);
  return course.slice(index + 1, index + RIVALS).flatMap((other, offset) => {
    if (descendants.has(other.item.cause)) descendants.add(other.item);
    return descendants.has(other.item) || other.time - time >= reach ? [] : index + 1 + offset;
  });
}

/**
 * How many turns a happening sits out. A stale read, a late write, and the first and the last step
 * of a job show most. Other delays mostly do what one of those does.
 * @param {Happening} happening
 * @param {Map<Item | undefined, number>} offspring how many items each one led to
 */
function handicapOf({ item, stage }, offspring) {
  const { cause, what, isPooled, site } = item;
  if (delaysFor(item)[0] === 'late') return what === 'timer' ? 0.5 : 2;
  const isSecondBest = isPooled && WRITES.test(what) !== (stage === 'start');
  const isEnd = !offspring.has(item) || offspring.get(cause) !== 1;
  const isRepeat = cause?.what === what && cause.site === site;
  return Number(isSecondBest) * 1.5 + (isEnd ? 0 : 0.5 + Number(isRepeat));
}

/**
 * @param {Thread} thread
 * @param {ReturnType<ReturnType<typeof tracedThreads>['get']>} trace
 * @param {number} maxDelay
 * @param {(item: Item) => boolean} isTarget
 */
function aimerOf(thread, trace, maxDelay, isTarget) {
  const course = courseOf(thread);
  /** @type {Map<Item | undefined, number>} */
  const offspring = new Map();
  for (const { item, stage, realTime } of course)
    if (stage === 'run' && realTime >= 0)
      offspring.set(item.cause, (offspring.get(item.cause) ?? 0) + 1);
  const targets = course
    .map((happening, index) => ({ index, tries: handicapOf(happening, offspring), rank: 0 }))
    .filter(
      ({ index }) =>
        course[index].realTime >= 0 &&
        isTarget(course[index].item) &&
        rivalsOf(course, index, maxDelay).length > 0,
    );

  /** @param {Happening[]} pair */
  function isGuaranteed(...pair) {
    const [a, b] = pair.map((happening) => trace?.callbackOf(happening));
    return trace && a && b && judge(graphOf(trace.image), a, b, VISITS).verdict === 'guaranteed';
  }

  /** @param {() => number} random */
  return function* aim(random) {
    const taken = new Uint8Array(course.length);
    let judged = 0;
    // Each target gets its turn before any gets a second.
    for (const target of targets) target.rank = target.tries + random() / 2;
    for (const target of targets.sort((a, b) => a.rank - b.rank).slice(0, MOST_PER_RUN)) {
      const { index } = target;
      const rivals = rivalsOf(course, index, maxDelay);
      const rival = random() < PAST_ALL ? rivals[rivals.length - 1] : pick(rivals, random);
      if (taken.subarray(index, rival + 1).includes(1)) continue;
      target.tries++;
      if (judged++ < JUDGED_PER_RUN && isGuaranteed(course[index], course[rival])) continue;
      taken.fill(1, index, rival + 1);
      const lead = course[rival].time - course[index].time;
      yield decisionAt(course[index], Math.min(lead + pick(MARGINS, random), maxDelay));
    }
  };
}

/**
 * Returns a function that aims one run. Each of its delays puts one item behind a rival. They do
 * not overlap, so a single run tries something in every test of a suite.
 * @param {import('./types').Run} run one that passed
 * @param {number} maxDelay
 * @param {(item: Item) => boolean} [isTarget]
 */
function aimsFrom(run, maxDelay, isTarget = () => true) {
  const traced = tracedThreads(run);
  const aimers = run.threads.map((thread) =>
    aimerOf(thread, traced.get(thread), maxDelay, isTarget),
  );
  return (/** @type {() => number} */ random) => aimers.flatMap((aim) => [...aim(random)]);
}

module.exports = { aimsFrom };
