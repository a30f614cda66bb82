'use strict';
// Makes the list of what was unfinished from a board's entries: leaves out Node's housekeeping and
// the parts of other things, and follows each `await` to what it waits on.

const { native, bitsOf, SORTS } = require('../runtime/native');

const State = bitsOf(native.constants.states);
const TIMERS = ['timeout', 'interval', 'immediate'];

/**
 * @typedef {import('../runtime/addon').Site} Site
 *
 * @typedef {object} Item like things
 * @property {string} sort see LT_SORTS in addon/record/vocabulary.h
 * @property {number} count
 * @property {number} amount a timer's delay or a socket's port, or 0
 * @property {number} owner
 * @property {number} state
 * @property {boolean} keepsAlive
 * @property {string} label
 * @property {Site | undefined} fn
 * @property {Site | undefined} site
 * @property {Site | undefined} promise
 * @property {Target[]} targets for an `await`
 *
 * @typedef {object} Target a promise that waits for no other
 * @property {Site | undefined} site where it was made
 * @property {boolean} isCall it is an async function's
 * @property {string} event that its executor listened for
 * @property {Item[]} work that its executor, or the call that made it, has queued
 */

/** @param {Site | undefined} site */
const keyOf = (site) => (site ? `${site.file}:${site.line}:${site.column}` : '');

/**
 * @param {import('../runtime/addon').BoardEntry} entry
 * @returns {Item}
 */
function itemOf({ sort: number, fn, site, promise, ...rest }) {
  const sort = SORTS[number];
  const isLoose =
    sort === 'await' || sort === 'link' || rest.state & (State.UNREFERENCED | State.IDLE);
  return {
    ...rest,
    sort,
    keepsAlive: !isLoose,
    fn: fn.file || fn.name ? fn : undefined,
    site: site.file ? site : undefined,
    promise: promise.file ? promise : undefined,
    targets: [],
  };
}

/**
 * @param {Item[]} items
 * @param {(item: Item) => string} keyFor
 */
function groupBy(items, keyFor) {
  /** @type {Map<string, Item[]>} */
  const groups = new Map();
  for (const item of items) {
    const key = keyFor(item);
    if (groups.has(key)) groups.get(key)?.push(item);
    else groups.set(key, [item]);
  }
  return groups;
}

/** @param {Item[]} items */
function findTargets(items) {
  const links = groupBy(
    items.filter(({ sort }) => sort === 'link'),
    ({ site }) => keyOf(site),
  );
  const work = items.filter(({ sort }) => sort !== 'link' && sort !== 'await');
  const ofExecutors = groupBy(work, ({ promise }) => keyOf(promise));
  const ofCalls = groupBy(work, ({ site }) => keyOf(site));

  for (const item of items.filter(({ sort }) => sort === 'await')) {
    const seen = new Set();
    const waiters = [item];
    for (const { promise, label, state } of waiters) {
      const key = keyOf(promise);
      if (seen.has(key)) continue;
      seen.add(key);
      // A promise and the link to it may be made at one place, as in `Promise.all([f()])`.
      const onward = links.get(key) ?? [];
      waiters.push(...onward);
      if (onward.some((link) => keyOf(link.promise) !== key)) continue;
      const queued = promise && (ofExecutors.get(key) ?? ofCalls.get(key));
      const isCall = (state & State.ON_CALL) !== 0;
      item.targets.push({ site: promise, isCall, event: label, work: queued ?? [] });
    }
  }
}

/**
 * Whether a person would want to hear of something that does not hold the loop.
 * @param {Item} item
 * @param {boolean} hasFinished
 */
function isOfInterest({ sort, state, fn }, hasFinished) {
  if (sort === 'await') return true;
  if (TIMERS.includes(sort)) return fn?.origin === 'user';
  if (state & State.UNREFERENCED) return !hasFinished && (state & State.LET_GO) !== 0;
  return sort === 'socket' || sort === 'connection';
}

/** @type {Record<string, string[] | undefined>} What each sort is a part of, if made by one call. */
const WHOLES = { childPipe: ['child'], port: ['worker'] };

/** @param {Item[]} items */
function withoutParts(items) {
  const made = new Set(items.map(({ sort, site }) => `${sort} ${keyOf(site)}`));
  const sorts = new Set(items.filter(({ keepsAlive }) => keepsAlive).map(({ sort }) => sort));
  return items.filter(({ sort, site, keepsAlive }) => {
    // Node holds the loop for these through handles of its own.
    if (sort === 'handle') return !sorts.has('worker') && !sorts.has('query');
    const wholes = sort === 'socket' && !keepsAlive ? ['connect', 'lookup'] : WHOLES[sort];
    return !wholes?.some((whole) => made.has(`${whole} ${keyOf(site)}`));
  });
}

/** @param {Item[]} alike */
function merge([first, ...rest]) {
  const merged = { ...first, targets: [...first.targets] };
  for (const { count, amount, targets } of rest) {
    merged.count += count;
    if (amount !== merged.amount) merged.amount = 0;
    merged.targets.push(...targets);
  }
  return merged;
}

/** @param {Item} item */
const likenessOf = ({ sort, fn, site, label, keepsAlive }) =>
  [sort, keyOf(fn), fn?.name, keyOf(site), sort === 'await' ? '' : label, keepsAlive].join('\n');

/**
 * @param {Item} a
 * @param {Item} b
 */
const inOrder = (a, b) =>
  Number(b.keepsAlive) - Number(a.keepsAlive) ||
  Number(b.site?.origin === 'user') - Number(a.site?.origin === 'user') ||
  Number(b.site !== undefined) - Number(a.site !== undefined) ||
  Number((a.site?.file ?? '') > (b.site?.file ?? '')) -
    Number((a.site?.file ?? '') < (b.site?.file ?? '')) ||
  (a.site?.line ?? 0) - (b.site?.line ?? 0);

/**
 * @param {import('../runtime/addon').BoardEntry[]} entries
 * @param {{ hasFinished?: boolean, wants?: (item: Item) => boolean }} [options]
 * @returns {Item[]}
 */
function unfinishedAmong(entries, { hasFinished = false, wants = () => true } = {}) {
  const all = withoutParts(entries.map(itemOf)).filter(({ fn }) => fn?.origin !== 'looptrace');
  findTargets(all);
  const awaited = new Set(all.flatMap(({ targets }) => targets.flatMap(({ work }) => work)));
  const listed = all.filter(
    (item) =>
      item.sort !== 'link' &&
      wants(item) &&
      (item.keepsAlive ||
        isOfInterest(item, hasFinished) ||
        (awaited.has(item) && !(item.state & State.IDLE) && !(item.state & State.INDIRECT))),
  );
  return Array.from(groupBy(listed, likenessOf).values(), merge).sort(inOrder);
}

/** @type {WeakMap<object, Item[]>} */
const cache = new WeakMap();

/** @param {import('./image').TraceImage} image */
function unfinishedIn(image) {
  const hasFinished = require('./ending').endingOf(image).how === 'finished';
  const items =
    cache.get(image) ?? unfinishedAmong(native.readBoard(image.handle), { hasFinished });
  cache.set(image, items);
  return items;
}

module.exports = { State, unfinishedAmong, unfinishedIn };
