'use strict';
// Stands in for `emit` and `on`, and notes events that were emitted with no listener and that the
// user's code subscribed to afterwards.

const { native, shared, NOTES, Slot } = require('../runtime/native');
const callersOf = require('./callers');
const { expectContext, noteContext } = require('./contexts');
const { knownOf, recordOf } = require('./emitter-records');
const { noteAsker, noteProgress } = require('./requests');
const {
  isEndOfStream,
  noteAbortListener,
  noteEmit,
  noteResuming,
  noteSubscription,
} = require('./listeners');
const { allOf, beforeMethods, frameless, nestable, replaceFunction } = require('./patch');

const { slots } = shared;
const MISSED_EVENT = NOTES.indexOf('missed-event');
const EVENT_CAME_AGAIN = NOTES.indexOf('event-came-again');
const INSPECT = Symbol.for('nodejs.util.inspect.custom');
const EVENTS_PER_EMITTER = 64;

// Streams and emitters announce these whether or not anyone cares, and nothing is lost with them.
const ROUTINE = new Set([
  ...['newListener', 'removeListener'],
  ...['drain', 'pause', 'pipe', 'prefinish', 'readable', 'resume', 'unpipe'],
]);

// Each of these carries something of its own, so a later one does not make up for it.
const CONTENT = new Set(['data', 'error', 'line', 'message']);

const SUBSCRIBERS = ['on', 'addListener', 'prependListener'];

/**
 * @typedef {import('../runtime/addon').Untyped} Untyped
 * @typedef {import('./emitter-records').Miss} Miss
 */

/**
 * Where the emitter's classes define methods that subscribe, as a stream's does `on`.
 * @param {object} emitter
 */
function subscribingMethodsOf(emitter) {
  const sites = [];
  for (let owner = emitter; owner !== null; owner = Object.getPrototypeOf(owner)) {
    for (const key of SUBSCRIBERS)
      sites.push(native.siteOfFunction(Object.getOwnPropertyDescriptor(owner, key)?.value));
  }
  return sites;
}

/**
 * Those methods, `events.on` and readline's iterator subscribe on their caller's behalf.
 * @param {Untyped} frame
 * @param {ReturnType<typeof subscribingMethodsOf>} methods
 */
function isGoBetween(frame, methods) {
  const file = frame.getFileName();
  if (!file || file === 'node:events' || file === 'node:internal/readline/interface') return true;
  return methods.some(
    (site) => site?.file === file && site?.line === frame.getEnclosingLineNumber(),
  );
}

/**
 * Sets a key, and forgets the oldest if there are too many: a program may make up event names.
 * @param {Map<unknown, Miss>} events
 * @param {unknown} type
 * @param {Miss} miss
 */
function remember(events, type, miss) {
  if (events.size === EVENTS_PER_EMITTER) events.delete(events.keys().next().value);
  events.set(type, miss);
}

/**
 * A native function is given the global object where the call had no receiver. Passing that on
 * would turn the program's TypeError into listeners on `globalThis`.
 * @param {object} receiver
 */
const isMissing = (receiver) => receiver === globalThis && !('emit' in receiver);

/** @type {import('.').MakePatch} */
module.exports = (internals) => {
  const { prototype, errorMonitor } = internals.modules.events;
  let generation = 0;
  /** @type {WeakMap<object, Map<unknown, Miss>> | undefined} Misses that have been subscribed to since, and not come again. */
  let owed;
  let restoreEmit = () => {};

  /**
   * A pool's 'release' or a job's 'progress' comes again, and whoever waits for it is served.
   * @param {object} emitter
   * @param {unknown} type
   */
  function noteDelivery(emitter, type) {
    const events = owed?.get(emitter);
    const miss = events?.get(type);
    if (miss === undefined) return;
    events?.delete(type);
    native.note(EVENT_CAME_AGAIN, String(type), miss.id, miss.site, miss.time);
  }

  /**
   * @param {object} emitter
   * @param {unknown} type
   */
  function noteMiss(emitter, type) {
    const record = recordOf(emitter);
    if (record.misses === undefined || record.generationOfMisses !== generation)
      record.misses = new Map();
    record.generationOfMisses = generation;
    if (record.misses.has(type)) return;
    // Node emits these from a tick of its own, so the stack has no line to show.
    const isNodes = isEndOfStream(emitter, type);
    if (isNodes) native.settle();
    else native.subscribe();
    remember(record.misses, type, {
      id: slots[Slot.current],
      site: isNodes ? 0 : slots[Slot.first],
      time: isNodes ? 0 : slots[Slot.second],
    });
  }

  /**
   * For an 'error' that nobody handles, Node reads `prototype.emit` to find its own frame on the
   * stack, and prints what lies below. It has to find the real one.
   * @param {import('../runtime/addon').AnyFunction} emit
   * @param {boolean} isMonitored whether listeners run first, and may read it too
   */
  function lendEmit(emit, isMonitored) {
    const hooked = Object.getOwnPropertyDescriptor(prototype, 'emit');
    if (!hooked?.writable) return;
    restoreEmit = () => {
      restoreEmit = () => {};
      Object.defineProperty(prototype, 'emit', hooked);
    };
    Object.defineProperty(prototype, 'emit', {
      get() {
        if (!isMonitored) restoreEmit();
        return emit;
      },
      set(value) {
        restoreEmit();
        this.emit = value;
      },
    });
  }

  const emits = replaceFunction(prototype, 'emit', (emit) =>
    nestable(emit, function observeEmit(type, first, second) {
      if (isMissing(this)) return emit.bind(undefined);
      const events = this._events;
      const listeners = events?.[type];
      if (type === 'resume') noteResuming(this);
      noteProgress(this, type, first, second);
      if (listeners === undefined && ROUTINE.has(type)) return emit;
      noteEmit(this, type, listeners);
      if (listeners !== undefined) {
        if (owed) noteDelivery(this, type);
        expectContext(this, type, listeners);
        return emit;
      }
      if (this !== internals.process) noteMiss(this, type);
      if (type === 'error') lendEmit(emit, events?.[errorMonitor] !== undefined);
      return emit;
    }),
  );

  /** @param {import('../runtime/addon').AnyFunction} original */
  const observeSubscriptions = (original) =>
    frameless(original, function observeSubscription(type, listener) {
      if (isMissing(this)) return original.bind(undefined);
      restoreEmit();
      noteSubscription(this, type, listener, this._events?.[type]);
      noteContext(this, type, listener);
      noteAsker(this, type);
      const record = knownOf(this);
      const events = record?.generationOfMisses === generation ? record.misses : undefined;
      const miss = events?.get(type);
      if (miss === undefined) return original;
      events?.delete(type);
      const methods = subscribingMethodsOf(this);
      const callers = callersOf(internals, observeSubscription);
      const asker = callers.find((frame) => !isGoBetween(frame, methods));
      const file = asker?.getFileName()?.replace(internals.projectFolder, '') ?? 'node:';
      if (file.startsWith('node:') || file.includes('/node_modules/')) return original;
      native.note(MISSED_EVENT, String(type), miss.id, miss.site, miss.time);
      if (!CONTENT.has(type)) {
        owed ??= new WeakMap();
        remember(owed.getOrInsert(this, new Map()), type, miss);
      }
      return original;
    });

  // `on` and `addListener` are one function, and stay one.
  const standIns = new WeakMap();
  /** @param {import('../runtime/addon').AnyFunction} original */
  const standInFor = (original) =>
    standIns.getOrInsertComputed(original, () => observeSubscriptions(original));

  // `inspect` points out a proxy, unless its target says what to show.
  /** @type {object} */
  let target;
  const disguise = {
    apply() {
      target = prototype.emit;
      Reflect.defineProperty(target, INSPECT, { value: () => target, configurable: true });
    },
    revert: () => void Reflect.deleteProperty(target, INSPECT),
  };

  return allOf([
    disguise,
    emits,
    beforeMethods(
      internals.modules.aborts.AbortSignal.prototype,
      [internals.modules.eventTargets.kNewListener],
      function () {
        noteAbortListener(this);
      },
    ),
    ...SUBSCRIBERS.map((key) => replaceFunction(prototype, key, standInFor)),
    {
      apply() {
        generation++;
        owed = undefined;
      },
      revert: () => restoreEmit(),
    },
  ]);
};
