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
 * @property {number} path
 * @property {number} promisePath
 * @property {boolean} [isOrphan] for a child's pipe: the child has exited
 * @property {Target[]} targets for an `await`
 *
 * @typedef {object} Target a promise that waits for no other
 * @property {Site | undefined} site where it was made
 * @property {boolean} isCall it is an async function's
 * @property {boolean} isGuess that event's listener is a function of the user's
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
  // A worker of a cluster listens through its primary, and holds its loop with an interval.
  const isClustered =
    SORTS[number] === 'interval' && rest.amount === 2 ** 31 - 1 && !fn.file && !site.file;
  const sort = isClustered ? 'server' : SORTS[number];
  const isLoose =
    sort === 'await' || sort === 'link' || rest.state & (State.UNREFERENCED | State.IDLE);
  return {
    ...rest,
    ...(isClustered && { amount: 0 }),
    sort,
    keepsAlive: !isLoose,
    fn: fn.file || fn.name ? fn : undefined,
    site: site.file ? site : undefined,
    promise: promise.file ? promise : undefined,
    targets: [],
  };
}

/** @param {Item} item */
const ownKeyOf = ({ site, path }) => `${keyOf(site)} ${path}`;

/** @param {Item} item */
const promiseKeyOf = ({ promise, promisePath }) => `${keyOf(promise)} ${promisePath}`;

/** @param {Item[]} items */
function findTargets(items) {
  const links = Map.groupBy(
    items.filter(({ sort }) => sort === 'link'),
    ownKeyOf,
  );
  const work = items.filter(({ sort }) => sort !== 'link' && sort !== 'await');
  const ofExecutors = Map.groupBy(work, promiseKeyOf);
  const ofCalls = Map.groupBy(work, ({ site }) => keyOf(site));

  for (const item of items.filter(({ sort }) => sort === 'await')) {
    const seen = new Set();
    const waiters = [item];
    for (const waiter of waiters) {
      const { promise, label, state } = waiter;
      const key = promiseKeyOf(waiter);
      if (seen.has(key)) continue;
      seen.add(key);
      // A promise and the link to it may be made at one place, as in `f().then(g)` on one line.
      const onward = links.get(key) ?? [];
      for (const link of onward) waiters.push(link);
      if (onward.some((link) => promiseKeyOf(link) !== key)) continue;
      const queued = promise && (ofExecutors.get(key) ?? ofCalls.get(keyOf(promise)));
      const isCall = (state & State.ON_CALL) !== 0;
      item.targets.push({
        site: promise,
        isCall,
        isGuess: (state & State.BY_LISTENER) !== 0,
        event: label,
        work: queued ?? [],
      });
    }
  }
}

/** @param {Item} item */
const isHousekeeping = ({ sort, fn, state }) =>
  fn?.origin === 'looptrace' ||
  (sort === 'immediate' && fn?.origin === 'node' && (state & State.INDIRECT) !== 0);

/**
 * Whether a person would want to hear of something that does not hold the loop.
 * @param {Item} item
 * @param {boolean} hasFinished
 * @param {boolean} isStuck it has finished, with an `await` that it has not
 */
function isOfInterest({ sort, state, fn }, hasFinished, isStuck) {
  if (sort === 'await') return true;
  if (TIMERS.includes(sort))
    return fn?.origin === 'user' || (isStuck && (state & State.LET_GO) !== 0);
  if (state & State.UNREFERENCED) return !hasFinished && (state & State.LET_GO) !== 0;
  return sort === 'socket' || sort === 'connection';
}

/**
 * What holds the loop stands for the parts of it that do so too.
 * @param {Item[]} items
 * @returns {Item[]}
 */
function withoutParts(items) {
  const wholes = Map.groupBy(items, ({ sort, site }) => `${sort} ${keyOf(site)}`);
  const holding = new Set(items.filter(({ keepsAlive }) => keepsAlive).map(({ sort }) => sort));
  /** @param {string} sort @param {Item} part */
  const madeWith = (sort, { site }) => wholes.get(`${sort} ${keyOf(site)}`) ?? [];
  /** @param {Item[]} some */
  const holdersAmong = (some) =>
    some.reduce((sum, each) => sum + (each.keepsAlive ? each.count : 0), 0);

  /** @type {Record<string, ((part: Item) => Partial<Item>) | undefined>} */
  const remainders = {
    childPipe(pipe) {
      const children = madeWith('child', pipe).filter(({ label }) =>
        pipe.label.endsWith(` of ${label}`),
      );
      const count = pipe.keepsAlive ? pipe.count - holdersAmong(children) : 0;
      return { count, isOrphan: children.every(({ keepsAlive }) => keepsAlive) };
    },
    workerPort: (port) =>
      port.keepsAlive && !holdersAmong(madeWith('worker', port)) ? {} : { count: 0 },
    socket: (socket) =>
      socket.keepsAlive ||
      ['connect', 'lookup'].every((sort) => madeWith(sort, socket).length === 0)
        ? {}
        : { count: 0 },
    // Node holds the loop for all workers with one handle of its own, and for DNS with several.
    handle: ({ count }) => ({
      count: holding.has('query') ? 0 : count - Number(holding.has('worker')),
    }),
  };
  return items
    .map((item) => ({ ...item, ...remainders[item.sort]?.(item) }))
    .filter(({ count }) => count > 0);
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
  const all = withoutParts(entries.map(itemOf)).filter((item) => !isHousekeeping(item));
  findTargets(all);
  const awaited = new Set(all.flatMap(({ targets }) => targets.flatMap(({ work }) => work)));
  const isStuck = hasFinished && all.some(({ sort }) => sort === 'await');
  const listed = all.filter(
    (item) =>
      item.sort !== 'link' &&
      wants(item) &&
      (item.keepsAlive ||
        isOfInterest(item, hasFinished, isStuck) ||
        (awaited.has(item) && !(item.state & State.IDLE) && !(item.state & State.INDIRECT))),
  );
  return Array.from(Map.groupBy(listed, likenessOf).values(), merge).sort(inOrder);
}

/** @type {WeakMap<object, Item[]>} */
const cache = new WeakMap();

/** @param {import('./image').TraceImage} image */
function unfinishedIn(image) {
  const hasFinished = require('./ending').endingOf(image).how === 'finished';
  return cache.getOrInsertComputed(image, () =>
    unfinishedAmong(native.readBoard(image.handle), { hasFinished }),
  );
}

module.exports = { State, unfinishedAmong, unfinishedIn };
