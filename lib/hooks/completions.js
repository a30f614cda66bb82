'use strict';
// The user's function behind a request. Node hands a request its completion handler just after
// making it, so a setter on the request's class sees that.

const { native, shared, Slot } = require('../runtime/native');
const Returned = require('./returned');

const { slots } = shared;
const KEYS = ['oncomplete', 'ondone', 'context'];

/** @typedef {import('../runtime/addon').Untyped} Untyped */

/**
 * `readFile` is several requests, and only the last one calls back.
 * @param {Untyped} request
 * @param {string} key
 */
function handlerOf(request, key) {
  if (request.context === undefined) return request[key];
  const step = (request.oncomplete ?? request.ondone)?.name;
  return step === 'readFileAfterClose' || step === 'readFileAfterOneShot'
    ? request.context.callback
    : request[key];
}

/**
 * @param {Untyped} request
 * @param {unknown} handler
 */
function name(request, handler) {
  if (typeof handler !== 'function') return;
  slots[Slot.first] = request.getAsyncId();
  native.nameRequest(handler);
}

/** @param {string} key */
function setterOf(key) {
  class WithOwnProperty extends Returned {
    [key] = undefined;
  }
  return {
    configurable: true,
    /**
     * @this {Untyped}
     * @param {unknown} value
     */
    set(value) {
      new WithOwnProperty(this);
      this[key] = value;
      name(this, handlerOf(this, key));
    },
  };
}

function followCompletions() {
  /** @type {Map<object, string[]>} The classes seen so far, with the keys that were free. */
  const watched = new Map();
  return {
    /** @param {Untyped} request */
    watch(request) {
      if (typeof request.getAsyncId !== 'function') return;
      // A lookup has its callback from the start.
      name(request, request.callback);
      const prototype = Object.getPrototypeOf(request);
      if (watched.has(prototype)) return;
      const keys = KEYS.filter((key) => !(key in prototype));
      for (const key of keys) Reflect.defineProperty(prototype, key, setterOf(key));
      watched.set(prototype, keys);
    },
    apply() {},
    revert() {
      for (const [prototype, keys] of watched) {
        for (const key of keys) Reflect.deleteProperty(prototype, key);
      }
      watched.clear();
    },
  };
}

module.exports = followCompletions;
