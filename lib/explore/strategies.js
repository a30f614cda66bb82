'use strict';
// The plans that a search tries. The strategies take turns.

const {
  decisionFor,
  decisionsOf,
  delaysFor,
  delaysOf,
  itemKey,
  lineageOf,
} = require('./decisions');
const { noted } = require('./log');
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
// One random run in this many is not thinned out.
const DENSE_RUNS = 3;
const LEADS_KEPT = 4;
const TRIES_PER_LEAD = 3;

/**
 * @param {number} maxDelay
 * @param {Decision[]} lateStart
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
  // Where delays cost real time a run can afford few, and they would all fall at its start.
  let affordable = 1;
  return {
    /** @param {Run} run */
    learn({ plan, threads }) {
      if (!plan.chaos || affordable < 1) return;
      const kept = delaysOf({ threads }).length + 1;
      affordable = Math.min((2 * kept) / (kept + noted(threads, 'dropped').length), 1);
    },
    /** @type {Strategy} */
    strategy(turn, random) {
      const { chance, stallChance, ...lengths } = styles[turn % styles.length];
      const share = turn % DENSE_RUNS === 0 ? 1 : affordable;
      const seed = Math.floor(random() * 2 ** 48);
      return {
        chaos: { chance: chance * share, stallChance: stallChance * share, ...lengths, seed },
        decisions: turn % 2 === 1 ? lateStart : [],
      };
    },
  };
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
      if (run.failures.length > 0 || !itemsOf(run).some(isNew)) return;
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
        if (more.length > 0) return { decisions: [...lead.base, ...more] };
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
 * Whether the program has children of its own, which cannot tell a delay that another one skips.
 * The processes of a test runner are taken to have nothing to do with each other.
 * @param {Run} first
 */
function hasRacingThreads({ threads }) {
  const busy = threads.filter(({ items }) => items.some(({ site }) => site.isSearched));
  const names = new Set(busy.map(({ name }) => name));
  return busy.some(
    ({ name, threadId }) =>
      threadId === 0 && names.has(name.slice(0, Math.max(name.lastIndexOf('.'), 0))),
  );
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
  const learners = [atRandom(maxDelay, lateStart), onNewPaths(first, maxDelay)];
  const [chaos, deeper, rivals, sweep] = [
    ...learners.map(({ strategy }) => strategy),
    atRivals(first, maxDelay),
    oneAtATime(first.marks ? causesOfMark(first) : items, maxDelay, lateStart),
  ].map((strategy) => ({ strategy, turn: 0 }));
  const rota = first.marks
    ? [sweep, chaos, sweep, rivals, deeper]
    : [chaos, rivals, rivals, chaos, rivals, chaos, sweep, rivals, chaos, deeper];
  const seeds = randomFrom(`Math.random ${first.plan.random}`);
  const skips = first.plan.skips && !hasRacingThreads(first);
  let turn = 0;

  /** @returns {Plan} */
  function next() {
    const place = rota[turn++ % rota.length];
    const choice = place.strategy(place.turn++, random);
    if (choice === undefined) return next();
    return {
      ...first.plan,
      skips,
      random: Math.floor(seeds() * 2 ** 32),
      allowance: maxDelay,
      ...choice,
    };
  }
  /** @param {Run} run */
  function learn(run) {
    for (const learner of learners) learner.learn(run);
  }
  return { next, learn };
}

module.exports = { planner };
