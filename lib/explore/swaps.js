'use strict';
// Which two pieces of work changed places. It compares the run with the shortest delay that fails
// and the run with the longest that passes, so the first difference is the one that matters.

const { delayFor, isStall, itemKey, lineageOf } = require('./decisions');

/**
 * @typedef {import('./types').Happening} Happening
 * @typedef {import('./types').Item} Item
 * @typedef {object} Swap
 * @property {import('./types').Delay} delay
 * @property {Happening} [overtaken] what came first in the passing run
 * @property {Happening} [overtaker] what comes first in the failing one
 * @property {Happening[]} [others] callbacks that come with it, and may be what counts
 * @property {Item} [root] the timer that set the overtaker off
 */

const OTHERS_NAMED = 2;
const ROUNDING = 1e-6;

/** @param {Happening} happening */
const keyOf = ({ item, stage }) => `${stage} ${itemKey(item)}`;

/**
 * The earliest timer that led to `item` and not to `other`, which is what set their distance.
 * @param {Item} item
 * @param {Item} other
 */
function rootOf(item, other) {
  const shared = new Set([...lineageOf(other)].map(itemKey));
  return [...lineageOf(item.cause)].findLast(
    (each) => each.site.isSearched && each.what === 'timer' && !shared.has(itemKey(each)),
  );
}

/**
 * It looks only from where the shorter delay ends. Before that the runs differ by chance alone, as
 * when Node sets a timer for the next full second.
 * @param {import('./types').Delay} delay of the failing run
 * @param {import('./types').Delay | undefined} shorter of the passing run
 * @param {import('./types').Thread | undefined} passing
 */
function firstDifference(delay, shorter, passing) {
  const isOfProgram = (/** @type {Happening} */ { item }) => item.site.isSearched;
  const all = delay.item.thread.happenings.filter(isOfProgram);
  const [from, passingFrom] = shorter
    ? [delay.time + shorter.ms, shorter.time + shorter.ms]
    : [delay.time, 0];
  const settled = new Set(all.filter(({ time }) => time < from - ROUNDING).map(keyOf));
  const now = all.filter((each) => !settled.has(keyOf(each)));
  const before = (passing?.happenings ?? []).filter(
    (each) => isOfProgram(each) && each.time >= passingFrom - ROUNDING && !settled.has(keyOf(each)),
  );
  const index = now.findIndex((each, i) => i < before.length && keyOf(each) !== keyOf(before[i]));
  if (index === -1) return undefined;
  const overtaken = before[index];
  const rest = now.slice(index);
  const between = rest.slice(0, Math.max(rest.map(keyOf).indexOf(keyOf(overtaken)), 1));
  // An effect conflicts with an effect, and not with the callback that asked for that.
  const effect = overtaken.stage === 'start' && between.findLast(({ stage }) => stage === 'start');
  if (effect) return { overtaker: effect, overtaken };
  /** @type {Set<Item | undefined>} */
  const passers = new Set(between.map(({ item }) => item));
  const others = between
    .slice(1)
    .filter(({ stage, item }) => stage === 'run' && !passers.has(item.cause));
  return { overtaker: now[index], overtaken, others: others.slice(-OTHERS_NAMED) };
}

/** @param {Happening} happening */
const hasEffect = ({ stage, item }) => stage === 'start' && !item.what.endsWith('close');

/**
 * What another thread did while the item was held: its last effect, or else its last callback.
 * @param {import('./types').Run} run
 * @param {import('./types').Delay} delay
 */
function lastElsewhere({ threads }, { item, kind, ms }) {
  const { happenings, origin } = item.thread;
  const stage = kind === 'start' ? 'start' : 'run';
  const overtaken = happenings.find((each) => each.item === item && each.stage === stage);
  if (overtaken === undefined) return undefined;
  const agoOf = (/** @type {Happening} */ each) =>
    origin + overtaken.realTime - (each.item.thread.origin + each.realTime);
  const [overtaker] = threads
    .flatMap((thread) => (thread === item.thread ? [] : thread.happenings))
    .filter((each) => each.item.site.isSearched && agoOf(each) > 0 && agoOf(each) < ms)
    .sort((a, b) => Number(hasEffect(b)) - Number(hasEffect(a)) || agoOf(a) - agoOf(b));
  return overtaker && { overtaken, overtaker };
}

/**
 * @param {import('./types').Shortened} shortened
 * @returns {Swap | undefined} nothing if the decision was never applied
 */
function swapOf({ decision, failing, passing }) {
  const delay = delayFor(failing, decision);
  if (delay === undefined) return undefined;
  const { thread } = delay.item;
  const counterpart = passing.threads.find(({ name }) => name === thread.name);
  // Where time really passes the two runs are a little out of step, and may part sooner.
  const pairs = [delayFor(passing, decision), undefined].flatMap(
    (shorter) => firstDifference(delay, shorter, counterpart) ?? [],
  );
  const ofHeld = pairs.find(({ overtaken }) => itemKey(overtaken.item) === itemKey(delay.item));
  const pair = (isStall(delay) ? undefined : ofHeld) ?? pairs[0] ?? lastElsewhere(failing, delay);
  return { delay, ...pair, root: pair && rootOf(pair.overtaker.item, pair.overtaken.item) };
}

module.exports = { swapOf };
