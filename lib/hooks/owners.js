'use strict';
// Ownership by cause. Work belongs to the owner of the code that queued it, and a promise reaction
// to the owner of the code that subscribed. All of this needs a recorder that follows tasks.

const { native, shared, Code, Flag, KINDS, Slot } = require('../runtime/native');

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
 * @property {number} lineage the `asyncId` of the stray that led to it
 */

const EVERYONE = Code.EVERY_OWNER;
/** The owner of the work of hooks, fixtures and runners. */
const NOBODY = 0;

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
const describe = ({ asyncId, kind, owner, delay, flags, runs, fn, site, lineage }) => ({
  asyncId,
  kind: KINDS[kind],
  owner,
  delay,
  isInherited: (flags & Flag.INHERITED) !== 0,
  runs,
  lineage,
  get fn() {
    return native.liveSite(fn);
  },
  get site() {
    return native.liveSite(site);
  },
});

/**
 * The owner's timers, immediates, requests and handles that keep the loop alive, oldest first.
 * @param {number} owner or EVERYONE
 * @param {boolean} [withLoose] also those that are idle or unreferenced
 * @returns {Waiting[]}
 */
function waitingFor(owner, withLoose = false) {
  return native
    .waitingFor(owner, withLoose)
    .sort((a, b) => a.asyncId - b.asyncId)
    .map(describe);
}

/**
 * From now on the owner's work is a stray; see addon/record/strays.h.
 * @param {number} owner
 */
const endOwner = (owner) => native.endOwner(owner);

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
  NOBODY,
  currentOwner,
  endOwner,
  newOwner,
  onWorkDone,
  ownedBy,
  runAs,
  setOwner: native.setOwner,
  takeStrays,
  waitingFor,
};
