'use strict';
// Which two pieces of work changed places. It compares the run with the shortest delay that fails
// and the run with the longest that passes, so the first difference is the one that matters.

const { delayFor, itemKey, lineageOf } = require('./decisions');

/**
 * @typedef {import('./types').Happening} Happening
 * @typedef {import('./types').Item} Item
 * @typedef {object} Swap
 * @property {import('./types').Delay} delay
 * @property {Happening} [overtaken] what came first in the passing run
 * @property {Happening} [overtaker] what comes first in the failing one
 * @property {Item} [root] where the overtaker's line of causes parts from the other's
 */

/** @param {Happening} happening */
const keyOf = ({ item, stage }) => `${stage} ${itemKey(item)}`;

/**
 * The earliest cause of `item` that is not one of `other` too.
 * @param {Item} item
 * @param {Item} other
 */
function rootOf(item, other) {
  const shared = new Set([...lineageOf(other)].map(itemKey));
  return [...lineageOf(item.cause)].findLast(
    (each) =>
      each.site.isSearched &&
      each.site.text !== item.site.text &&
      each.what !== 'script' &&
      !shared.has(itemKey(each)),
  );
}

/**
 * @param {import('./types').Thread} failing
 * @param {import('./types').Thread | undefined} passing
 * @param {number} from the time in the failing run before which the two are taken to agree
 */
function firstDifference(failing, passing, from) {
  const isOfProgram = (/** @type {Happening} */ { item }) => item.site.isSearched;
  const all = failing.happenings.filter(isOfProgram);
  const settled = new Set(all.filter(({ time }) => time < from).map(keyOf));
  const [now, before] = [all, passing?.happenings.filter(isOfProgram) ?? []].map((happenings) =>
    happenings.filter((happening) => !settled.has(keyOf(happening))),
  );
  const index = now.findIndex((each, i) => i < before.length && keyOf(each) !== keyOf(before[i]));
  if (index === -1) return undefined;
  const overtaken = before[index];
  const rest = now.slice(index);
  const between = rest.slice(0, Math.max(rest.map(keyOf).indexOf(keyOf(overtaken)), 1));
  // An effect conflicts with an effect, and not with the callback that asked for that.
  const effect = overtaken.stage === 'start' && between.findLast(({ stage }) => stage === 'start');
  return { overtaker: effect || now[index], overtaken };
}

/**
 * The last thing that another thread did while the item was held.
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
    .sort((a, b) => agoOf(a) - agoOf(b));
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
  const counterpart = passing?.threads.find(({ name }) => name === thread.name);
  const pair =
    firstDifference(thread, counterpart, delay.time) ?? (passing && lastElsewhere(failing, delay));
  return { delay, ...pair, root: pair && rootOf(pair.overtaker.item, pair.overtaken.item) };
}

module.exports = { swapOf };
