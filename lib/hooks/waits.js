'use strict';
// Counts in the tally each of the user's `await`s that has not resumed. So that a reader can tell
// what one waits on, it also counts each link from a promise of the user's to another.

const { native, shared, bitsOf, Code, Slot } = require('../runtime/native');
const callersOf = require('./callers');
const { Sort } = require('./resources');

const { slots } = shared;
const { first: FIRST, second: SECOND, third: THIRD, fourth: FOURTH, path: PATH } = Slot;
const { beginWait, endWait } = native;
const { ON_CALL } = bitsOf(native.constants.states);
const { MAX_SITES, SITE_ENTERS: ENTERS, SITE_IS_TOP: IS_TOP } = Code;
const SITE = MAX_SITES - 1;
const MOST_ENTRIES = 65536;

/** @typedef {import('./histories').History} History */

/**
 * Whether it is the promise of an async function of the user's, which has not returned.
 * @param {History} history
 */
const isOfAsyncFunction = ({ site, isFollowing }) =>
  (site & IS_TOP) !== 0 && (site & ENTERS) !== 0 && !isFollowing;

/**
 * @param {import('./internals').Internals} internals
 * @param {Function} hook the one that V8 calls for a new promise
 */
module.exports = function followWaits(internals, hook) {
  /** @type {Map<number, boolean>} */
  const isAwaitByEntry = new Map();
  // The tally is emptied when the hooks come off, and its groups are then numbered anew.
  let term = 0;

  /**
   * `then` is a frame on the stack, and `await` is not.
   * @param {number} entry see `lt_caller` in addon/probes/names.h
   */
  function isAwait(entry) {
    let answer = isAwaitByEntry.get(entry);
    if (answer === undefined) {
      const frames = callersOf(internals, hook);
      const top = frames.find((frame) => frame.getFileName() !== 'node:internal/promise_hooks');
      answer = Boolean(top?.getLineNumber());
      if (isAwaitByEntry.size >= MOST_ENTRIES) isAwaitByEntry.clear();
      isAwaitByEntry.set(entry, answer);
    }
    return answer;
  }

  /** @param {History} history */
  function end(history) {
    slots[FIRST] = history.group;
    history.group = 0;
    if (history.term === term) endWait();
  }

  /**
   * @param {History} history of the promise that the subscription made
   * @param {History} source
   * @param {History | null} adopter the promise that is to follow the source, if that is why
   * @param {number} entry
   */
  function begin(history, source, adopter, entry) {
    const { site, path } = adopter ?? history;
    if (!(site & IS_TOP)) return;
    history.isAwait = adopter === null && isAwait(entry);
    // `await` wraps a thenable in a promise, which V8 announces just as it does a subscription.
    if (source.isAwait && source.group !== 0) end(source);
    const state = isOfAsyncFunction(source) ? ON_CALL : 0;
    slots[FIRST] = (history.isAwait ? Sort.await : Sort.link) + state * 256;
    slots[SECOND] = (site & SITE) + (source.site & SITE) * MAX_SITES;
    slots[THIRD] = source.number;
    slots[FOURTH] = history.owner;
    slots[PATH] = (history.isAwait ? 0 : path) + source.path * MAX_SITES;
    beginWait();
    history.group = slots[FIRST] | 0;
    history.term = term;
  }

  return { begin, end, beginTerm: () => term++ };
};
