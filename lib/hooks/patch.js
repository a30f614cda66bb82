'use strict';
// Ways to put a hook on one of Node's objects, and to take it off again.

const { native, shared, Slot } = require('../runtime/native');

const { slots } = shared;
const { nesting: NESTING } = Slot;
const { apply, call } = Function.prototype;
// A stand-in's call takes a kilobyte of stack, of about a thousand.
const DEEPEST_OBSERVED = 24;

/**
 * @typedef {import('../runtime/addon').AnyFunction} AnyFunction
 * @typedef {import('../runtime/addon').Untyped} Untyped
 * @typedef {{ apply(): void, revert(): void }} Patch
 */

// Someone else may have patched over a hook, or frozen its object. It then stays, where it does no
// harm, and is not put on a second time.

/**
 * Overrides methods of one object, by a prototype of its own so that the object keeps its shape.
 * @param {object} object
 * @param {(inherited: Untyped) => object} makeLayer
 * @returns {Patch}
 */
function overrideMethods(object, makeLayer) {
  /** @type {Untyped} */
  let layer;
  let isOn = false;
  return {
    apply() {
      if (isOn) return;
      const inherited = Object.getPrototypeOf(object);
      if (!layer || Object.getPrototypeOf(layer) !== inherited) layer = makeLayer(inherited);
      Object.setPrototypeOf(object, layer);
      isOn = true;
    },
    revert() {
      if (Object.getPrototypeOf(object) !== layer) return;
      Object.setPrototypeOf(object, Object.getPrototypeOf(layer));
      isOn = false;
    },
  };
}

/**
 * @param {Untyped} object
 * @param {string | symbol} key
 * @param {(original: AnyFunction) => AnyFunction} wrap
 * @returns {Patch}
 */
function replaceFunction(object, key, wrap) {
  /** @type {AnyFunction} */
  let original;
  /** @type {AnyFunction} */
  let replacement;
  let isOn = false;
  let wasOwn = false;
  return {
    apply() {
      if (isOn) return;
      if (original !== object[key]) {
        original = object[key];
        replacement = wrap(original);
      }
      wasOwn = Object.hasOwn(object, key);
      const attributes = wasOwn ? {} : { configurable: true, writable: true };
      isOn = Reflect.defineProperty(object, key, { value: replacement, ...attributes });
    },
    revert() {
      if (!isOn || object[key] !== replacement) return;
      isOn = !(wasOwn ? Reflect.set(object, key, original) : Reflect.deleteProperty(object, key));
    },
  };
}

/**
 * @param {AnyFunction} original
 * @param {AnyFunction} standIn
 */
const lookingLike = ({ name, length }, standIn) =>
  Object.defineProperties(standIn, { name: { value: name }, length: { value: length } });

/**
 * A stand-in for `original` that leaves no frame in the stack traces of what it calls.
 * @param {AnyFunction} original
 * @param {AnyFunction} observer called first, with the same arguments; returns the function to call
 */
const frameless = (original, observer) => lookingLike(original, native.frameless(observer));

/**
 * The same for a function that programs nest deeply. Past a few levels it is not observed, and
 * takes no more stack than the original: a proxy that has no trap jumps straight to its target.
 * @param {AnyFunction} original
 * @param {AnyFunction} observer
 */
function nestable(original, observer) {
  // Given (target, receiver, args), it jumps to the stand-in.
  const trap = call.bind(apply.bind(native.frameless(observer)));
  return new Proxy(original, {
    get apply() {
      return slots[NESTING] < DEEPEST_OBSERVED ? trap : undefined;
    },
  });
}

/**
 * @param {Patch[]} patches
 * @returns {Patch}
 */
function allOf(patches) {
  return {
    apply() {
      for (const patch of patches) patch.apply();
    },
    revert() {
      for (const patch of patches.toReversed()) patch.revert();
    },
  };
}

/**
 * Calls `observer` before each of these methods, with the same receiver and arguments.
 * @param {object} prototype
 * @param {(string | symbol)[]} keys
 * @param {AnyFunction} observer
 * @param {typeof frameless} [makeStandIn]
 */
const beforeMethods = (prototype, keys, observer, makeStandIn = frameless) =>
  allOf(
    keys.map((key) =>
      replaceFunction(prototype, key, (original) =>
        makeStandIn(original, function (...args) {
          if (this === globalThis) return original.bind(undefined);
          // What the program has done to the object must not make its own call throw.
          try {
            Reflect.apply(observer, this, args);
          } catch {}
          return original;
        }),
      ),
    ),
  );

/**
 * The same for the methods of Node's handles, at a fraction of the cost: `observer` is called when
 * one is looked up. Node looks them up only to call them, or just before it does.
 * @param {object} prototype
 * @param {string[]} keys
 * @param {(handle: Untyped) => void} observer
 * @returns {Patch}
 */
function onLookUp(prototype, keys, observer) {
  /** @type {Map<string, [PropertyDescriptor, PropertyDescriptor]>} */
  const changed = new Map();
  /**
   * @param {string} key
   * @param {PropertyDescriptor} original
   * @returns {PropertyDescriptor}
   */
  const accessorFor = (key, original) => ({
    get() {
      try {
        if (this !== prototype) observer(this);
      } catch {}
      // Another copy of looptrace may have been here first.
      return original.get ? original.get.call(this) : original.value;
    },
    set(value) {
      Reflect.defineProperty(this, key, {
        value,
        writable: true,
        enumerable: true,
        configurable: true,
      });
    },
  });
  return {
    apply() {
      for (const key of keys.filter((each) => !changed.has(each))) {
        const original = Object.getOwnPropertyDescriptor(prototype, key);
        if (original === undefined) continue;
        const accessor = accessorFor(key, original);
        if (Reflect.defineProperty(prototype, key, accessor))
          changed.set(key, [original, accessor]);
      }
    },
    revert() {
      for (const [key, [original, accessor]] of changed) {
        const isOurs = Object.getOwnPropertyDescriptor(prototype, key)?.get === accessor.get;
        if (isOurs && Reflect.defineProperty(prototype, key, original)) changed.delete(key);
      }
    },
  };
}

/**
 * @param {import('./internals').Internals} internals
 * @param {string} name of one of `diagnostics_channel`'s
 * @param {(message: Untyped) => void} observer
 * @returns {Patch}
 */
function onChannel({ modules: { channels } }, name, observer) {
  // Node would throw a subscriber's error at the program.
  /** @param {unknown} message */
  function subscriber(message) {
    try {
      observer(message);
    } catch {}
  }
  const channel = channels.channel(name);
  return {
    apply: () => channel.subscribe(subscriber),
    revert: () => void channel.unsubscribe(subscriber),
  };
}

module.exports = {
  allOf,
  onChannel,
  beforeMethods,
  onLookUp,
  frameless,
  lookingLike,
  nestable,
  overrideMethods,
  replaceFunction,
};
