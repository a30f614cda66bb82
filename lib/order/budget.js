'use strict';
// Bounds the work of one judgement, so that `why` answers quickly on any trace.

const DEEPEST = 150;
const VISITS_PER_CHUNK = 50;
const EXHAUSTED = Symbol('exhausted');

class Budget {
  #left;
  #steps;
  #depth = 0;

  /**
   * @param {number} visits how many nodes may be looked at
   * @param {{ decoded: number }} steps counts the chunks that had to be decoded for them
   */
  constructor(visits, steps) {
    this.#steps = steps;
    this.#left = visits + steps.decoded * VISITS_PER_CHUNK;
  }

  spend(visits = 1) {
    this.#left -= visits;
    if (this.#left < this.#steps.decoded * VISITS_PER_CHUNK) throw EXHAUSTED;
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
