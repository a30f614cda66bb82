'use strict';
// Promise reactions: who subscribed, from which line, and who settled the promise.

const { native, shared, Code, DETAILS, KINDS, NOTES, Slot } = require('../runtime/native');
const { positionOf } = require('./errors');
const storesResolvers = require('./executors');
const { How, Relation, fact, newObject } = require('./facts');
const { historyOf, beginHistory } = require('./histories');
const { allOf } = require('./patch');
const onUnhandledRejection = require('./rejections');
const learnPromiseJobs = require('./learn-jobs');
const followWaits = require('./waits');

const { slots, details } = shared;
const { current: CURRENT, owner: OWNER, unannounced: UNANNOUNCED } = Slot;
const { first: FIRST, second: SECOND, third: THIRD, fourth: FOURTH } = Slot;
const {
  scope: SCOPE,
  executor: EXECUTOR,
  via: VIA,
  promise: PROMISE,
  askedAt: ASKED_AT,
  path: PATH,
} = Slot;
const { endReaction, expectJob, makePromise, runReaction, settle, subscribe } = native;
const STACKS = DETAILS.indexOf('stacks');
const UNHANDLED = NOTES.indexOf('unhandled-rejection');
const RACE = KINDS.indexOf('race');
const LATE_REJECTION = NOTES.indexOf('late-rejection');

// A site comes packed with its flags.
const SITE = Code.MAX_SITES - 1;
const { SITE_IS_ADOPTION: IS_ADOPTION, SITE_BEGINS_ADOPTION: BEGINS_ADOPTION } = Code;

/** @typedef {import('./histories').History} History */

/** @param {History} history */
function numberOf(history) {
  history.number ||= newObject();
  return history.number;
}

/** @param {History} history */
function takeAct(history) {
  history.site = slots[FIRST] | 0;
  history.scope = slots[SCOPE] >>> 0;
  history.executor = slots[EXECUTOR] >>> 0;
  history.via = slots[VIA] | 0;
  history.askedAt = slots[ASKED_AT] | 0;
  history.path = slots[PATH] | 0;
}

/** @param {History} history */
function putAct(history) {
  slots[SCOPE] = history.scope;
  slots[EXECUTOR] = history.executor;
  slots[VIA] = history.via;
  slots[ASKED_AT] = history.askedAt;
}

/**
 * @param {number} note
 * @param {History} history
 */
function noteRejection(note, { settler, creator, site, settledAt, errorAt }) {
  const how = errorAt ? 'error' : settledAt && site & Code.SITE_ENTERS ? 'function' : '';
  native.note(note, how, settler || creator, errorAt || settledAt, 0);
}

/**
 * V8 may call a hook with an error still pending, as when a module's body has thrown. The next
 * native call throws that again, and out of a hook it would end the process.
 * @param {(promise: Promise<unknown>, parent?: Promise<unknown>) => void} hook
 * @returns {typeof hook}
 */
const guarded = (hook) => (promise, parent) => {
  try {
    hook(promise, parent);
  } catch {}
};

function currentId() {
  if (slots[CURRENT] === 0 || slots[UNANNOUNCED] !== 0) settle();
  return slots[CURRENT];
}

/** @type {import('.').MakePatch} */
module.exports = (internals) => {
  learnPromiseJobs(internals);
  const [onInit, onSettled] = [guarded(init), guarded(settled)];
  const waits = followWaits(internals, onInit);
  /** @type {History | null} The promise that the running job begins to make follow another. */
  let adopter = null;
  /** The step that the running reaction goes on from. */
  let predecessor = 0;
  /** @type {History | null} The promise that the running job makes follow its source. */
  let follower = null;
  /** @type {Map<number, History>} By site, the latest promise. A combinator subscribes from its own site. */
  const latestAt = new Map();
  /** @type {History | undefined} The promise that the latest took the place of. */
  let displaced;

  /** @param {History} history of a promise that is derived from no other */
  function noteMaking(history) {
    makePromise();
    takeAct(history);
    history.number = slots[PROMISE] >>> 0;
    history.isByHand = history.number !== 0;
    if (history.isByHand && history.via === 0 && storesResolvers(history.site & SITE))
      fact(Relation.stored, history.number, 0, 0);
    displaced = latestAt.get(history.site & SITE);
    latestAt.set(history.site & SITE, history);
  }

  /** @param {History} history of a promise that may only wrap an input of a combinator */
  function forgetWrapper(history) {
    if (displaced !== undefined && latestAt.get(history.site & SITE) === history)
      latestAt.set(history.site & SITE, displaced);
  }

  /** @param {History} history */
  function noteSettlement(history) {
    const current = currentId();
    // What it follows is a promise, or else a thenable that calls back as it likes.
    const isByHand = history.isFollowing ? history !== follower : history.isByHand;
    if (isByHand) {
      fact(Relation.resolved, numberOf(history), history.creator, How.LOCATED);
      history.settledAt = slots[FIRST] | 0;
    } else if (history.source === null && history.creator === current) {
      forgetWrapper(history);
      if (history.scope === 0 && history.via === 0) return false;
      slots[PROMISE] = numberOf(history);
      putAct(history);
      native.settleAtOnce();
    } else {
      return false;
    }
    return true;
  }

  /**
   * @param {Promise<unknown>} promise
   * @param {Promise<unknown> | undefined} parent
   */
  function init(promise, parent) {
    const history = beginHistory(promise, currentId());
    if (parent === undefined) {
      if (details[STACKS] > 0) noteMaking(history);
      return;
    }

    const source = historyOf(parent);
    source.hasSubscriber = true;
    history.source = source;
    history.owner = slots[OWNER];
    if (details[STACKS] > 0 || source.settler !== 0 || source.creator === 0) {
      subscribe();
      takeAct(history);
    }
    if (details[STACKS] > 0) {
      if (source.settler === 0) waits.begin(history, source, adopter, slots[THIRD] | 0);
      forgetWrapper(source);
      const combinator = latestAt.get(history.site & SITE);
      if (combinator?.creator === history.creator && !combinator.hasSubscriber) {
        combinator.inputs++;
        history.result = combinator;
      }
      const maker = source.creator;
      history.isBorrowed =
        maker !== 0 &&
        maker !== history.creator &&
        maker !== predecessor &&
        source.lastReaction !== history.creator;
    }
    if (adopter !== null)
      history.site = (history.site & Code.SITE_IS_TOP ? history.site : adopter.site) | IS_ADOPTION;
    if (source.wasUnhandled) {
      source.wasUnhandled = false;
      noteRejection(LATE_REJECTION, source);
    }
  }

  /** @param {Promise<unknown>} promise */
  function settled(promise) {
    const history = historyOf(promise);
    if (details[STACKS] > 0) history.hasSettlement = noteSettlement(history);
    history.settler = currentId();
    // `await` of a plain value wraps it in a promise that has a parent and no reaction.
    history.source = null;
    if (history.group !== 0) waits.end(history);
    if (history.hasSubscriber) expectJob();
  }

  /** @param {Promise<unknown>} promise */
  function before(promise) {
    const history = historyOf(promise);
    const { source } = history;
    if (history.group !== 0) waits.end(history);
    history.source = null;
    slots[FIRST] = history.site;
    slots[SECOND] = history.creator;
    // `Promise.reject` makes a promise that is settled from the start.
    slots[THIRD] = source === null ? 0 : source.settler || source.creator;
    slots[FOURTH] = history.owner;
    slots[PROMISE] = (source === null ? history.isByHand : source.hasSettlement)
      ? (source ?? history).number
      : 0;
    putAct(history);
    const target = runReaction();
    // A resolver forgets its promise once that is resolved, so a race's loser has none.
    const result = target ? historyOf(target) : slots[SECOND] === RACE && history.result;
    history.result = null;
    // The job that makes a promise follow another is announced with the follower.
    const isAdopting = slots[FIRST] === BEGINS_ADOPTION;
    adopter = isAdopting ? history : null;
    predecessor = isAdopting ? slots[THIRD] : history.creator;
    if (isAdopting) noteAdoption(history);
    follower = target !== undefined && history.site & IS_ADOPTION ? historyOf(target) : null;
    if (result && follower === null) fact(Relation.counted, numberOf(result), result.inputs, 0);
    if (source !== null) noteReaction(history, source);
  }

  /**
   * No hook runs when a promise is resolved with another, so this job is the first sign of it.
   * @param {History} history
   */
  function noteAdoption(history) {
    history.isFollowing = true;
    if (history.isByHand) fact(Relation.resolved, history.number, history.creator, 0);
  }

  /**
   * @param {History} history
   * @param {History} source
   */
  function noteReaction({ creator, isBorrowed }, source) {
    if (isBorrowed) fact(Relation.borrowed, numberOf(source), source.creator, 0);
    const previous = source.lastReaction;
    // Otherwise the order of the two follows from who queued them.
    if (previous !== 0 && previous !== creator && source.settler !== creator)
      fact(Relation.followed, numberOf(source), previous, 0);
    source.lastReaction = slots[CURRENT];
  }

  function after() {
    adopter = null;
    predecessor = 0;
    follower = null;
    endReaction();
  }

  /**
   * No hook runs at a `throw`, so this uses the line that made the error.
   * @param {History} history
   * @param {unknown} reason
   */
  function locateRejection(history, reason) {
    if (history.settledAt !== 0) return;
    if (history.settler === history.creator) history.settledAt = history.site & SITE;
    const position = history.site & Code.SITE_REJECTS ? undefined : positionOf(internals, reason);
    history.errorAt = position ? native.usersSite('', ...position) : 0;
  }

  const rejections = onUnhandledRejection(internals, (reason, promise) => {
    const history = historyOf(promise);
    history.wasUnhandled = true;
    if (details[STACKS] > 0) locateRejection(history, reason);
    noteRejection(UNHANDLED, history);
  });

  let stopHooks = () => {};
  const hooks = {
    apply() {
      waits.beginTerm();
      latestAt.clear();
      stopHooks = internals.modules.promiseHooks.createHook({
        init: onInit,
        settled: onSettled,
        before,
        after,
      });
    },
    revert: () => stopHooks(),
  };
  return allOf([hooks, rejections]);
};
