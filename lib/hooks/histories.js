'use strict';
// What the hooks remember of each promise, in a field that the program cannot see.

const Returned = require('./returned');

/** What is known of one promise. It holds only numbers and other histories, never a user's object. */
class History {
  settler = 0;
  hasSubscriber = false;
  wasUnhandled = false;
  /** The line that settled it, if that is known. */
  settledAt = 0;
  /** The line that made its error, if it was unhandled. */
  errorAt = 0;
  /** Its number in facts, once one has named it. */
  number = 0;
  isByHand = false;
  isFollowing = false;
  /** Whether a fact says how it was settled. */
  hasSettlement = false;
  lastReaction = 0;
  /** For the result of a combinator. */
  inputs = 0;

  // Where it was made.
  site = 0;
  scope = 0;
  executor = 0;
  via = 0;
  askedAt = 0;
  path = 0;

  // For a promise that `then` or `await` derived from another.
  /** @type {History | null} */
  source = null;
  /** @type {History | null} The result of the combinator that subscribed, if one did. */
  result = null;
  /** Its source was made by a step that does not lead straight to the one that subscribed. */
  isBorrowed = false;
  /** Where the tally counts it as waiting, and in which of the hooks' terms. */
  group = 0;
  term = 0;
  isAwait = false;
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

exports.History = History;
exports.beginHistory = Tagged.beginHistory;
exports.historyOf = Tagged.historyOf;
