'use strict';
// Ownership by cause. Work belongs to the owner of the code that queued it, and a promise reaction
// to the owner of the code that subscribed. All of this needs a recorder that follows tasks.

const { native, shared, KINDS, Slot } = require('../native');
const { reachInternals } = require('./internals');

/**
 * @typedef {object} Waiting
 * @property {number} asyncId
 * @property {import('..').Kind} kind
 * @property {number} delay
 * @property {import('../addon').Site | undefined} fn
 * @property {import('../addon').Site | undefined} site
 */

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
 * `unref` is called after a timer is set, and only the timer itself knows.
 * @param {Set<number>} delays
 */
function unreferencedTimers(delays) {
  const internals = reachInternals();
  const { timerListMap, async_id_symbol: asyncId } = internals.require('internal/timers');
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
 * @param {number} owner
 * @returns {Waiting[]}
 */
function waitingFor(owner) {
  const waiting = native.waitingFor(owner);
  const unreferenced = unreferencedTimers(new Set(waiting.map(({ delay }) => delay)));
  return waiting
    .filter(({ asyncId }) => !unreferenced.has(asyncId))
    .sort((a, b) => a.asyncId - b.asyncId)
    .map(({ asyncId, kind, delay, fn, site }) => ({
      asyncId,
      kind: KINDS[kind],
      delay,
      get fn() {
        return native.liveSite(fn);
      },
      get site() {
        return native.liveSite(site);
      },
    }));
}

/** @param {number} owner */
const hasOneShotWork = (owner) => waitingFor(owner).some(({ kind }) => kind !== 'interval');

function tellListeners() {
  for (const listener of [...shared.workListeners]) listener();
}

/**
 * Calls `listener` from the loop after any work that has an owner has run or been cancelled.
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

module.exports = { currentOwner, hasOneShotWork, newOwner, onWorkDone, runAs, waitingFor };
