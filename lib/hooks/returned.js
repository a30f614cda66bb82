'use strict';

/**
 * A constructor that returns its argument lets a subclass put its fields on any object. A private
 * one shows in no reflection, and a public one costs a fraction of `Object.defineProperty`.
 */
module.exports = class Returned {
  /** @param {object} object */
  constructor(object) {
    // biome-ignore lint/correctness/noConstructorReturn: that is its whole purpose.
    return object;
  }
};
