'use strict';
// What is known of an emitter, in a private field of its own. A server makes several for each
// request, and their entries in a WeakMap would keep the collector busy.

const Returned = require('./returned');

/** @typedef {{ id: number, site: number, time: number }} Miss */

/** It outlasts a recording, so a field holds only in the generation of the hook that wrote it. */
class EmitterRecord {
  /** As facts know it, or 0. */
  number = 0;
  /** @type {Map<unknown, Miss> | undefined} The events that found no listener. */
  misses;
  generationOfMisses = 0;
  /** Of a response that is under way: the step in which its request began. */
  start = 0;
  generationOfStart = 0;
}

/** @type {WeakMap<object, EmitterRecord> | undefined} Of those that refuse a field, as a sealed one may. */
let untagged;

class Tagged extends Returned {
  #record = new EmitterRecord();

  /** @param {object} emitter */
  static knownOf(emitter) {
    return #record in emitter ? emitter.#record : untagged?.get(emitter);
  }

  /** @param {object} emitter */
  static recordOf(emitter) {
    if (#record in emitter) return emitter.#record;
    try {
      return new Tagged(emitter).#record;
    } catch {
      untagged ??= new WeakMap();
      return untagged.getOrInsert(emitter, new EmitterRecord());
    }
  }
}

module.exports = { knownOf: Tagged.knownOf, recordOf: Tagged.recordOf };
