'use strict';
// The plans that a search tries. The strategies take turns, and each depends on the seed alone.

const { decisionFor, delaysFor, lineageOf } = require('./decisions');
const { randomFrom } = require('./random');

/**
 * @typedef {import('./types').Plan} Plan
 * @typedef {import('./types').Run} Run
 * @typedef {import('./types').Item} Item
 * @typedef {(turn: number, random: () => number) => Partial<Plan> | undefined} Strategy
 */

const LEAST_DELAY = 0.005;
// When threads may race each other, one run in this many waits out its delays so that they can tell.
const WAITING_RUNS = 3;

/**
 * @param {number} maxDelay
 * @returns {Strategy}
 */
function atRandom(maxDelay) {
  const styles = [
    { chance: 0.5, shortest: 0, longest: maxDelay },
    { chance: 1, shortest: 0, longest: maxDelay / 5 },
    { chance: 0.3, shortest: Math.min(LEAST_DELAY, maxDelay), longest: maxDelay },
  ];
  return (turn, random) => ({
    chaos: { ...styles[turn % styles.length], seed: Math.floor(random() * 2 ** 48) },
  });
}

/**
 * @param {Run} first
 * @param {number} maxDelay
 * @returns {Strategy}
 */
function atRivals(first, maxDelay) {
  /** @type {ReturnType<typeof import('./aims').aimsFrom> | undefined} */
  let aim;
  return (_, random) => {
    aim ??= require('./aims').aimsFrom(first, maxDelay);
    const decisions = aim(random);
    return decisions.length > 0 ? { decisions } : undefined;
  };
}

/**
 * @param {Item[]} items
 * @param {number} maxDelay
 * @returns {Strategy}
 */
function oneAtATime(items, maxDelay) {
  const decisions = items.flatMap((item) =>
    delaysFor(item).map((kind) => decisionFor(item, kind, maxDelay)),
  );
  return (turn) => (turn < decisions.length ? { decisions: [decisions[turn]] } : undefined);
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
 * @returns {Generator<Plan, never>}
 */
function* plansFrom(first, { seed, maxDelay }) {
  const random = randomFrom(`search ${seed}`);
  const chaos = { strategy: atRandom(maxDelay), turn: 0 };
  const [rivals, sweep] = [
    atRivals(first, maxDelay),
    oneAtATime(shuffledItems(first, random), maxDelay),
  ].map((strategy) => ({ strategy, turn: 0 }));
  const rota = first.marks
    ? [{ strategy: oneAtATime(causesOfMark(first), maxDelay), turn: 0 }, chaos, rivals, sweep]
    : [chaos, rivals, rivals, chaos, rivals, chaos, sweep];
  const busy = first.threads.filter(({ items }) => items.some(({ site }) => site.isSearched));

  for (let turn = 0, count = 0; ; turn++) {
    const next = rota[turn % rota.length];
    const choice = next.strategy(next.turn++, random);
    if (choice === undefined) continue;
    const isWaiting = busy.length > 1 && ++count % WAITING_RUNS === 0;
    yield {
      ...first.plan,
      skips: first.plan.skips && !isWaiting,
      random: Math.floor(random() * 2 ** 32),
      allowance: maxDelay,
      ...choice,
    };
  }
}

module.exports = { plansFrom };
