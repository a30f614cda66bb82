'use strict';
// Ownership by cause. Work belongs to the owner of the code that queued it, and a promise reaction
// to the owner of the code that subscribed. All of this needs a recorder that follows tasks.

const { native, shared, Flag, KINDS, Slot } = require('../runtime/native');
const { reachInternals } = require('./internals');

/**
 * @typedef {object} Waiting
 * @property {number} asyncId
 * @property {import('..').Kind} kind
 * @property {number} owner
 * @property {number} delay
 * @property {boolean} isInherited Node queued it while carrying out what the site asked for
 * @property {number} runs for a stray, how often it ran
 * @property {import('../runtime/addon').Site | undefined} fn
 * @property {import('../runtime/addon').Site | undefined} site
 */

const EVERYONE = -1;

/** 0 is nobody. */
const newOwner = () => ++shared.lastOwner;

/** The owner of the running code. */
function currentOwner() {
  native.settle();
  return shared.slots[Slot.owner];
}

/**
 * @template T
 * @param {number} owner
 * @param {() => T} fn
 */
function runAs(owner, fn) {
  const previous = native.setOwner(owner);
  try {
    return fn();
  } finally {
    native.setOwner(previous);
  }
}

/**
 * A stand-in for `fn` that runs as `owner`. It has the same properties and adds no stack frame.
 * @template {Function} T
 * @param {number} owner
 * @param {T} fn
 * @returns {T}
 */
const ownedBy = (owner, fn) =>
  new Proxy(fn, {
    apply: /** @type {import('../runtime/addon').AnyFunction} */ (native.applyAs).bind(null, owner),
  });

/**
 * @param {import('../runtime/addon').WaitingWork} work
 * @returns {Waiting}
 */
const describe = ({ asyncId, kind, owner, delay, flags, runs, fn, site }) => ({
  asyncId,
  kind: KINDS[kind],
  owner,
  delay,
  isInherited: (flags & Flag.INHERITED) !== 0,
  runs,
  get fn() {
    return native.liveSite(fn);
  },
  get site() {
    return native.liveSite(site);
  },
});

/**
 * `unref` is called after a timer is set, and only the timer itself knows.
 * @param {Set<number>} delays
 */
function unreferencedTimers(delays) {
  const internals = reachInternals();
  const { timerListMap, async_id_symbol: asyncId } = internals.modules.timers;
  const ids = new Set();
  for (const delay of delays) {
    const list = timerListMap[delay];
    for (let timer = list?._idleNext; timer !== list; timer = timer._idleNext) {
      if (!timer.hasRef?.()) ids.add(timer[asyncId]);
    }
  }
  return ids;
}

/**
 * The owner's timers, immediates and requests that have yet to run and keep the loop alive.
 * @param {number} owner or EVERYONE
 * @param {boolean} [withHandles] also its sockets, servers and the like, which may have closed
 * @returns {Waiting[]}
 */
function waitingFor(owner, withHandles = false) {
  const waiting = native.waitingFor(owner, withHandles);
  if (waiting.length === 0) return [];
  const unreferenced = unreferencedTimers(new Set(waiting.map(({ delay }) => delay)));
  return waiting
    .filter(({ asyncId }) => !unreferenced.has(asyncId))
    .sort((a, b) => a.asyncId - b.asyncId)
    .map(describe);
}

/**
 * Begins to count the owner's `await`s, until `forgetAwaits`.
 * @param {number} owner
 * @returns {Map<number, number>} by site, how many have not resumed
 */
function followAwaits(owner) {
  const counts = new Map();
  shared.awaitsByOwner.set(owner, counts);
  return counts;
}

/**
 * @param {number} owner
 * @param {number} site
 * @param {number} change
 */
function countAwait(owner, site, change) {
  const counts = shared.awaitsByOwner.get(owner);
  counts?.set(site, (counts.get(site) ?? 0) + change);
}

/**
 * From now on the owner's work is a stray; see addon/record/strays.h.
 * @param {number} owner
 */
const endOwner = (owner) => native.endOwner(owner);

/** @param {number} owner */
const forgetAwaits = (owner) => shared.awaitsByOwner.delete(owner);

/** The strays that have run since the last call, in the order of their first runs. */
const takeStrays = () =>
  (native.takeStrays() ?? []).sort((a, b) => a.firstId - b.firstId).map(describe);

function tellListeners() {
  for (const listener of [...shared.workListeners]) listener();
}

/**
 * Calls `listener` from the loop after any I/O, or any work that has an owner, has run or been cancelled.
 * @param {() => void} listener
 * @returns {() => void} stops it
 */
function onWorkDone(listener) {
  const { workListeners } = shared;
  if (workListeners.size === 0) native.onWorkDone(tellListeners);
  workListeners.add(listener);
  return () => {
    if (workListeners.delete(listener) && workListeners.size === 0) native.onWorkDone(null);
  };
}

module.exports = {
  EVERYONE,
  countAwait,
  currentOwner,
  endOwner,
  followAwaits,
  forgetAwaits,

  newOwner,
  onWorkDone,
  ownedBy,
  runAs,
  setOwner: native.setOwner,
  takeStrays,
  waitingFor,
};
