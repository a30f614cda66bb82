'use strict';
// Promise reactions: who subscribed, from which line, and who settled the promise.

const { native, shared, Code, DETAILS, NOTES, Slot } = require('../runtime/native');
const callersOf = require('./callers');
const { countAwait } = require('./owners');
const { allOf, nestable, replaceFunction } = require('./patch');
const Returned = require('./returned');
const learnPromiseJobs = require('./samples');

const { slots, details } = shared;
const { current: CURRENT, owner: OWNER, unannounced: UNANNOUNCED } = Slot;
const { first: FIRST, second: SECOND, third: THIRD, fourth: FOURTH } = Slot;
const { endReaction, expectJob, runReaction, settle, subscribe } = native;
const STACKS = DETAILS.indexOf('stacks');
const UNHANDLED = NOTES.indexOf('unhandled-rejection');
const LATE_REJECTION = NOTES.indexOf('late-rejection');

// A site comes packed with its flags.
const SITE = Code.MAX_SITES - 1;
const { SITE_IS_TOP: IS_TOP, SITE_IS_ADOPTION: IS_ADOPTION } = Code;

/** What is known of one promise. It holds only numbers and other histories, never a user's object. */
class History {
  settler = 0;
  hasSubscriber = false;
  wasUnhandled = false;

  // For a promise that `then` or `await` derived from another.
  /** @type {History | null} */
  source = null;
  site = 0;
  isCounted = false;
  owner = 0;

  /** @param {number} creator */
  constructor(creator) {
    this.creator = creator;
  }
}

class Tagged extends Returned {
  #history;

  /**
   * @param {object} promise
   * @param {History} history
   */
  constructor(promise, history) {
    super(promise);
    this.#history = history;
  }

  /**
   * @param {object} promise
   * @returns {History}
   */
  static historyOf(promise) {
    if (#history in promise) return promise.#history;
    const history = new History(0);
    if (Object.isExtensible(promise)) new Tagged(promise, history);
    return history;
  }

  /**
   * A hook that ran before ours may have used the promise, which then has a history already.
   * @param {object} promise
   * @param {number} creator
   * @returns {History}
   */
  static beginHistory(promise, creator) {
    if (#history in promise) {
      promise.#history.creator = creator;
      return promise.#history;
    }
    const history = new History(creator);
    new Tagged(promise, history);
    return history;
  }
}

const { beginHistory, historyOf } = Tagged;

function currentId() {
  if (slots[CURRENT] === 0 || slots[UNANNOUNCED] !== 0) settle();
  return slots[CURRENT];
}

/** @type {import('.').MakePatch} */
module.exports = (internals) => {
  learnPromiseJobs(internals);
  const { awaiting } = internals;
  /** @type {Map<number, boolean>} */
  const awaitSites = new Map();
  let isAdopting = false;

  /**
   * `then` is a frame on the stack, and `await` is not.
   * @param {number} site
   */
  function isAwait(site) {
    if (!awaitSites.has(site)) {
      const frames = callersOf(internals, init);
      const top = frames.find((frame) => frame.getFileName() !== 'node:internal/promise_hooks');
      awaitSites.set(site, Boolean(top?.getLineNumber()));
    }
    return awaitSites.get(site);
  }

  /** @param {History} history */
  function stopAwaiting(history) {
    history.isCounted = false;
    if (awaiting[history.site & SITE] > 0) awaiting[history.site & SITE]--;
    countAwait(history.owner, history.site & SITE, -1);
  }

  /**
   * @param {Promise<unknown>} promise
   * @param {Promise<unknown> | undefined} parent
   */
  function init(promise, parent) {
    const history = beginHistory(promise, currentId());
    if (parent === undefined) return;

    const source = historyOf(parent);
    source.hasSubscriber = true;
    history.source = source;
    history.owner = slots[OWNER];
    if (details[STACKS] > 0 || source.settler !== 0 || source.creator === 0) {
      subscribe();
      history.site = slots[FIRST] | 0;
      if (history.site & IS_TOP && isAwait(history.site & SITE)) {
        history.isCounted = true;
        awaiting[history.site & SITE]++;
        countAwait(history.owner, history.site & SITE, 1);
      }
    }
    if (isAdopting) history.site |= IS_ADOPTION;
    if (source.wasUnhandled) {
      source.wasUnhandled = false;
      native.note(LATE_REJECTION, '', source.settler || source.creator, 0, 0);
    }
  }

  /** @param {Promise<unknown>} promise */
  function settled(promise) {
    const history = historyOf(promise);
    history.settler = currentId();
    // `await` of a plain value wraps it in a promise that has a parent and no reaction.
    history.source = null;
    if (history.isCounted) stopAwaiting(history);
    if (history.hasSubscriber) expectJob();
  }

  /** @param {Promise<unknown>} promise */
  function before(promise) {
    const history = historyOf(promise);
    const { source } = history;
    // The job that makes a promise follow another is announced with the follower.
    isAdopting = source === null && history.settler !== 0;
    if (history.isCounted) stopAwaiting(history);
    history.source = null;
    slots[FIRST] = history.site;
    slots[SECOND] = history.creator;
    // `Promise.reject` makes a promise that is settled from the start.
    slots[THIRD] = source === null ? 0 : source.settler || source.creator;
    slots[FOURTH] = history.owner;
    runReaction();
  }

  function after() {
    isAdopting = false;
    endReaction();
  }

  const emitterPrototype = internals.modules.events.prototype;
  const processPrototype = Object.getPrototypeOf(internals.process);
  const rejections = replaceFunction(processPrototype, 'emit', (emit) => {
    const isInherited = !Object.hasOwn(processPrototype, 'emit');
    return nestable(emit, (type, _reason, promise) => {
      if (type === 'unhandledRejection' && Object(promise) === promise) {
        const history = historyOf(promise);
        history.wasUnhandled = true;
        native.note(UNHANDLED, '', history.settler || history.creator, 0, 0);
      }
      return isInherited ? emitterPrototype.emit : emit;
    });
  });

  let stopHooks = () => {};
  const hooks = {
    apply() {
      awaiting.fill(0);
      stopHooks = internals.modules.promiseHooks.createHook({ init, settled, before, after });
    },
    revert: () => stopHooks(),
  };
  return allOf([hooks, rejections]);
};
