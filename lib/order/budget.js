'use strict';
// Bounds the work of one judgement, so that `why` answers quickly on any trace.

const DEEPEST = 150;
const EXHAUSTED = Symbol('exhausted');

class Budget {
  #left;
  #depth = 0;

  /** @param {number} visits how many nodes may be looked at */
  constructor(visits) {
    this.#left = visits;
  }

  spend() {
    if (--this.#left < 0) throw EXHAUSTED;
  }

  /**
   * @template T
   * @param {() => T} proof one that another needs
   */
  nested(proof) {
    if (++this.#depth > DEEPEST) throw EXHAUSTED;
    const result = proof();
    this.#depth--;
    return result;
  }

  /**
   * @template T
   * @param {() => T} work
   * @returns {T | undefined} nothing if the budget ran out
   */
  attempt(work) {
    try {
      return work();
    } catch (thrown) {
      if (thrown !== EXHAUSTED) throw thrown;
      return undefined;
    }
  }
}

exports.Budget = Budget;
