'use strict';
// Notes a listener that was added inside the context of an AsyncLocalStorage, and then asks for that
// context in vain.

const { native, shared, NOTES, Slot } = require('../runtime/native');
const { allOf, beforeMethods, lookingLike, nestable, replaceFunction } = require('./patch');

const { slots } = shared;
const LOST_CONTEXT = NOTES.indexOf('lost-context');
const MOST_STORAGES = 16;
const EVENTS_PER_EMITTER = 64;

/**
 * @typedef {import('node:async_hooks').AsyncLocalStorage<unknown>} Storage
 * @typedef {{ storages: WeakRef<Storage>[], listener: WeakRef<object>, id: number, site: number, time: number }} Subscription
 */

/** @type {WeakRef<Storage>[]} */
let storages = [];
/** @type {WeakMap<object, Map<unknown, Subscription>> | undefined} */
let subscriptions;
/** @type {{ subscription: Subscription, type: unknown, step: number, nesting: number, scope: number } | undefined} */
let delivery;
/** @type {(this: Storage) => unknown} */
let getStore;
/** @type {() => number} */
let executionAsyncId;
let leftIn = 0;

/**
 * Call it from the stand-in of `on`.
 * @param {object} emitter
 * @param {unknown} type
 * @param {object} listener
 */
function noteContext(emitter, type, listener) {
  if (storages.length === 0 || typeof type === 'object' || !native.siteOfListener(listener)) return;
  const entered = storages.filter((each) => {
    const storage = each.deref();
    return storage !== undefined && getStore.call(storage) !== undefined;
  });
  const events = subscriptions?.get(emitter) ?? new Map();
  if (entered.length === 0) return void events.delete(type);
  if (events.size >= EVENTS_PER_EMITTER) return;
  native.subscribe();
  const [id, site, time] = [slots[Slot.current], slots[Slot.first], slots[Slot.second]];
  subscriptions ??= new WeakMap();
  events.set(type, { storages: entered, listener: new WeakRef(listener), id, site, time });
  subscriptions.set(emitter, events);
}

/**
 * With two listeners of the user's, nobody can tell whose question it is.
 * @param {Subscription} subscription
 * @param {unknown} listeners
 */
function isAlone(subscription, listeners) {
  const own = [listeners].flat().filter((each) => native.siteOfListener(each));
  return own.length === 1 && own[0] === subscription.listener.deref();
}

/**
 * Call it from the stand-in of `emit`.
 * @param {object} emitter
 * @param {unknown} type
 * @param {unknown} listeners
 */
function expectContext(emitter, type, listeners) {
  if (subscriptions === undefined) return;
  const subscription = subscriptions.get(emitter)?.get(type);
  const [step, nesting] = [slots[Slot.current], slots[Slot.nesting]];
  if (
    subscription &&
    step !== subscription.id &&
    step !== leftIn &&
    isAlone(subscription, listeners)
  )
    delivery = { subscription, type, step, nesting, scope: executionAsyncId() };
  else if (delivery !== undefined && delivery.nesting >= nesting) delivery = undefined;
}

// Whoever leaves a context on purpose has not lost it.
function noteLeaving() {
  delivery = undefined;
  leftIn = slots[Slot.current];
}

/** @param {Storage} storage that has no context now */
function noteIfLost(storage) {
  if (delivery?.step !== slots[Slot.current] || delivery.nesting > slots[Slot.nesting]) return;
  const { subscription, type, scope } = delivery;
  // A listener that runs in an AsyncResource has the context that it chose.
  if (scope !== executionAsyncId()) return;
  if (!subscription.storages.some((each) => each.deref() === storage)) return;
  delivery = undefined;
  native.note(LOST_CONTEXT, String(type), subscription.id, subscription.site, subscription.time);
}

/** @type {import('.').MakePatch} */
function followContexts({ modules: { asyncHooks } }) {
  const { prototype } = asyncHooks.AsyncLocalStorage;
  executionAsyncId = asyncHooks.executionAsyncId;
  /** @type {WeakSet<Storage>} */
  let known = new WeakSet();

  /**
   * @this {Storage}
   * @param {unknown} store
   * @param {unknown} callback
   */
  function noteEntering(store, callback) {
    // Node asks for the old context here, but the listener does not.
    delivery = undefined;
    // A bare `enterWith` is also how `run` ends.
    if (store === undefined && callback !== undefined) noteLeaving();
    if (known.has(this)) return;
    storages = storages.filter((each) => each.deref() !== undefined);
    if (storages.length >= MOST_STORAGES) return;
    known.add(this);
    storages.push(new WeakRef(this));
  }

  return allOf([
    beforeMethods(prototype, ['enterWith'], noteEntering),
    beforeMethods(prototype, ['run'], noteEntering, nestable),
    beforeMethods(prototype, ['exit'], noteLeaving, nestable),
    replaceFunction(prototype, 'getStore', (original) => {
      getStore = original;
      return lookingLike(original, function () {
        const store = original.call(this);
        if (store === undefined && delivery !== undefined) noteIfLost(this);
        return store;
      });
    }),
    {
      apply() {},
      revert() {
        [known, storages, subscriptions, delivery] = [new WeakSet(), [], undefined, undefined];
        leftIn = 0;
      },
    },
  ]);
}

module.exports = { expectContext, followContexts, noteContext };
