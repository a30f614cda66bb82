'use strict';
// What the hooks share to record facts. docs/file-format.md says what each relation means.

const { native, shared, numbered, words, Code, Slot } = require('../runtime/native');
const { allOf, frameless, replaceFunction } = require('./patch');

const { slots } = shared;
const LAST_NUMBER = 2 ** 32 - 1;

/** Promises and emitters are numbered together, from 1. */
function newObject() {
  slots[Slot.lastObject] = (slots[Slot.lastObject] % LAST_NUMBER) + 1;
  return slots[Slot.lastObject];
}

/**
 * Calls `observer` before each of these methods, with the same receiver and arguments.
 * @param {object} prototype
 * @param {(string | symbol)[]} keys
 * @param {import('../runtime/addon').AnyFunction} observer
 */
const beforeMethods = (prototype, keys, observer) =>
  allOf(
    keys.map((key) =>
      replaceFunction(prototype, key, (original) =>
        frameless(original, function (first, second, third) {
          if (this === globalThis) return original.bind(undefined);
          // What the program has done to the object must not make its own call throw.
          try {
            observer.call(this, first, second, third);
          } catch {}
          return original;
        }),
      ),
    ),
  );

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
  beforeMethods,
  fact: native.fact,
  newObject,
};
