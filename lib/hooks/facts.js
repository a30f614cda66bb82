'use strict';
// What the hooks share to record facts. addon/record/vocabulary.h says what each relation means.

const { native, shared, numbered, words, Code, Slot } = require('../runtime/native');

const { slots } = shared;
const { first: FIRST, second: SECOND, third: THIRD, fourth: FOURTH } = Slot;
const { noteFact } = native;
const LAST_NUMBER = 2 ** 32 - 1;

/** Promises and emitters are numbered together, from 1. */
function newObject() {
  slots[Slot.lastObject] = (slots[Slot.lastObject] % LAST_NUMBER) + 1;
  return slots[Slot.lastObject];
}

/**
 * @param {number} relation
 * @param {number} object
 * @param {number} other
 * @param {number} how
 * @param {number} [name] the site of an event's name
 * @param {number} [fn] the site of a function
 */
function fact(relation, object, other, how, name = 0, fn = 0) {
  slots[FIRST] = relation + how * 256;
  slots[SECOND] = object;
  slots[THIRD] = other;
  slots[FOURTH] = name + fn * Code.MAX_SITES;
  noteFact();
}

module.exports = {
  Emitter: numbered(words(native.constants.emitters)),
  Relation: numbered(words(native.constants.relations)),
  How: {
    LOCATED: Code.FACT_LOCATED,
    HANDS_ON: Code.FACT_LOCATED | Code.FACT_HANDS_ON,
    BY_NODE: Code.FACT_BY_NODE,
    OPENS: Code.FACT_OPENS,
    BATCHES: Code.FACT_BATCHES,
  },
  fact,
  newObject,
};
