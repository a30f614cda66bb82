'use strict';
// The plans that a search tries. The strategies take turns.

const { decisionFor, decisionsOf, delaysFor, itemKey, lineageOf } = require('./decisions');
const { randomFrom } = require('./random');

/**
 * @typedef {import('./types').Decision} Decision
 * @typedef {import('./types').Plan} Plan
 * @typedef {import('./types').Run} Run
 * @typedef {import('./types').Item} Item
 * @typedef {ReturnType<typeof import('./aims').aimsFrom>} Aim
 * @typedef {(turn: number, random: () => number) => Partial<Plan> | undefined} Strategy
 */

const LEAST_DELAY = 0.005;
// It moves a script to the start of a millisecond, so that no timer is due as the loop starts.
const HALF_A_STEP = 0.5;
const LEADS_KEPT = 4;
const TRIES_PER_LEAD = 3;
// When threads may race each other, one run in this many waits out its delays so that they can tell.
const WAITING_RUNS = 3;

/**
 * @param {number} maxDelay
 * @param {Decision[]} lateStart
 * @returns {Strategy}
 */
function atRandom(maxDelay, lateStart) {
  const busyMachine = { chance: 0.5, stallChance: 0.3, shortest: 0, longest: maxDelay * 0.4 };
  const styles = [
    { chance: 0.5, stallChance: 0.06, shortest: 0, longest: maxDelay },
    busyMachine,
    { chance: 1, stallChance: 0.12, shortest: 0, longest: maxDelay / 5 },
    busyMachine,
    {
      chance: 0.3,
      stallChance: 0.04,
      shortest: Math.min(LEAST_DELAY, maxDelay),
      longest: maxDelay,
    },
  ];
  return (turn, random) => ({
    chaos: { ...styles[turn % styles.length], seed: Math.floor(random() * 2 ** 48) },
    decisions: turn % 2 === 1 ? lateStart : [],
  });
}

/**
 * @param {Run} first
 * @param {number} maxDelay
 * @returns {Strategy}
 */
function atRivals(first, maxDelay) {
  /** @type {Aim | undefined} */
  let aim;
  return (_, random) => {
    aim ??= require('./aims').aimsFrom(first, maxDelay);
    const decisions = aim(random);
    return decisions.length > 0 ? { decisions } : undefined;
  };
}

/**
 * Some races need one delay to open a path and another on that path. This aims at what a run did
 * that the first did not, and begins with the runs that took the fewest delays to get there.
 * @param {Run} first
 * @param {number} maxDelay
 */
function onNewPaths(first, maxDelay) {
  const itemsOf = (/** @type {Run} */ { threads }) => threads.flatMap(({ items }) => items);
  const known = new Set(itemsOf(first).map(itemKey));
  const isNew = (/** @type {Item} */ item) => item.site.isSearched && !known.has(itemKey(item));
  /** @type {{ run: Run, base: Decision[], tries: number, aim?: Aim }[]} */
  let leads = [];
  return {
    /** @param {Run} run */
    learn(run) {
      if (!itemsOf(run).some(isNew)) return;
      leads.push({ run, base: decisionsOf(run), tries: 0 });
      leads = leads.sort((a, b) => a.base.length - b.base.length).slice(0, LEADS_KEPT);
    },
    /** @type {Strategy} */
    strategy(_, random) {
      while (leads.length > 0) {
        const [lead] = leads;
        lead.aim ??= require('./aims').aimsFrom(lead.run, maxDelay, isNew);
        const more = lead.aim(random);
        if (more.length === 0 || ++lead.tries === TRIES_PER_LEAD) leads.shift();
        if (more.length > 0)
          return { decisions: [...lead.base, ...more], random: lead.run.plan.random };
      }
      return undefined;
    },
  };
}

/**
 * @param {Item[]} items
 * @param {number} maxDelay
 * @param {Decision[]} lateStart
 * @returns {Strategy}
 */
function oneAtATime(items, maxDelay, lateStart) {
  const choices = items.flatMap((item) =>
    delaysFor(item).map((kind) => [decisionFor(item, kind, maxDelay)]),
  );
  choices.splice(1, 0, lateStart);
  return (turn) => (turn < choices.length ? { decisions: choices[turn] } : undefined);
}

/**
 * The program's items in a random order, with the first of each site before any second.
 * @param {Run} first
 * @param {() => number} random
 */
const shuffledItems = ({ threads }, random) =>
  threads
    .flatMap(({ items }) => items.filter(({ site }) => site.isSearched))
    .map((item) => ({ item, rank: item.nth + random() }))
    .sort((a, b) => a.rank - b.rank)
    .map(({ item }) => item);

/**
 * What led to the earlier of the two marks, latest first.
 * @param {Run} first
 */
function causesOfMark({ marks = [] }) {
  const [{ thread, realTime }] = marks;
  const last = thread.happenings.findLast(
    (each) => each.stage === 'run' && each.realTime <= realTime,
  );
  return [...lineageOf(last?.item)];
}

/**
 * @param {Run} first
 * @param {{ seed: number, maxDelay: number }} options
 */
function planner(first, { seed, maxDelay }) {
  const random = randomFrom(`search ${seed}`);
  const items = shuffledItems(first, random);
  const lateStart = items
    .filter(({ what }) => what === 'script')
    .map((item) => decisionFor(item, 'late', Math.min(HALF_A_STEP, maxDelay)));
  const paths = onNewPaths(first, maxDelay);
  const [chaos, rivals, deeper, sweep] = [
    atRandom(maxDelay, lateStart),
    atRivals(first, maxDelay),
    paths.strategy,
    oneAtATime(first.marks ? causesOfMark(first) : items, maxDelay, lateStart),
  ].map((strategy) => ({ strategy, turn: 0 }));
  const rota = first.marks
    ? [sweep, chaos, sweep, rivals, deeper]
    : [chaos, rivals, rivals, chaos, rivals, chaos, sweep, rivals, chaos, deeper];
  const busy = first.threads.filter((thread) => thread.items.some(({ site }) => site.isSearched));
  let [turn, count] = [0, 0];

  /** @returns {Plan} */
  function next() {
    const place = rota[turn++ % rota.length];
    const choice = place.strategy(place.turn++, random);
    if (choice === undefined) return next();
    const isWaiting = busy.length > 1 && ++count % WAITING_RUNS === 0;
    return {
      ...first.plan,
      skips: first.plan.skips && !isWaiting,
      random: Math.floor(random() * 2 ** 32),
      allowance: maxDelay,
      ...choice,
    };
  }
  return { next, learn: paths.learn };
}

module.exports = { planner };
