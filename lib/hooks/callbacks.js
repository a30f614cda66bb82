'use strict';
// Timers, immediates and I/O: tells the addon when each is queued, cancelled and about to run.

const { native, shared, numbered, Flag, KINDS, Slot } = require('../runtime/native');
const followCompletions = require('./completions');
const { Relation, fact } = require('./facts');
const guestHook = require('./guest');
const { allOf, overrideMethods, replaceFunction } = require('./patch');
const { followSenders } = require('./senders');

const { slots } = shared;
const { first: FIRST, second: SECOND, third: THIRD, fourth: FOURTH } = Slot;
const { beginIo, cancel, runScheduled, schedule } = native;
const Kind = numbered(KINDS);
// Their handlers are the program's own functions, or wrap one.
const POOL_REQUESTS = [Kind.fs, Kind.dns, Kind.crypto];

/** @typedef {import('../runtime/addon').Untyped} Untyped */

/** @type {[RegExp, number][]} The first match names one of Node's native resources. */
const IO_KINDS = [
  [/^(FSREQ|FILEHANDLECLOSEREQ)/, Kind.fs],
  [/^(GET\w+INFOREQWRAP|QUERYWRAP)$/, Kind.dns],
  [/^HTTP(INCOMINGMESSAGE|CLIENTREQUEST|2SESSION|2STREAM)$/, Kind.http],
  [/REQUEST$/, Kind.crypto],
  [/CONNECTWRAP$/, Kind.connect],
  [/^(WRITE|UDPSEND)WRAP$/, Kind.write],
  [/^SHUTDOWNWRAP$/, Kind.shutdown],
  [/^PROCESSWRAP$/, Kind.process],
  [/^ZLIB$/, Kind.zlib],
  [/^(TCP|PIPE|TTY|TLS|UDP)WRAP$/, Kind.read],
  [/SERVERWRAP$/, Kind.accept],
  [/^SIGNALWRAP$/, Kind.signal],
  [/^(MESSAGEPORT|WORKER)$/, Kind.message],
  [/^(?!PROMISE$|NONE$)/, Kind.io],
];

/** @param {string} type */
const kindOf = (type) => IO_KINDS.find(([pattern]) => pattern.test(type))?.[1];

/**
 * Says what the running callback is, if it completes a request that was made before recording began.
 * @param {import('./internals').Internals} internals
 */
function adoptRunning({ bindings: { asyncWrap } }) {
  const resource = asyncWrap.lazyExecutionAsyncResource?.(0) ?? asyncWrap.executionAsyncResource(0);
  const provider = resource?.getProviderType?.();
  const type = Object.keys(asyncWrap.Providers).find(
    (key) => asyncWrap.Providers[key] === provider,
  );
  const kind = type && kindOf(type);
  if (kind && POOL_REQUESTS.includes(kind)) native.adoptRunning(kind);
}

/** @type {import('.').MakePatch} */
function followCallbacks(internals) {
  const { Immediate, Timeout, immediateQueue, kRefed } = internals.modules.timers;
  const asyncWrap = internals.bindings.asyncWrap;
  const asyncId = internals.modules.timers.async_id_symbol;
  const { execution_async_resources: resources } = asyncWrap;
  const timerLists = internals.modules.timerLists;
  const completions = followCompletions();
  const senders = followSenders(internals);
  const providers = Object.keys(asyncWrap.Providers);
  const kindOfType = new Map(providers.map((type) => [type, kindOf(type)]));
  /** @type {Untyped} A timer that has run and is being refreshed: Node gives it a new id next. */
  let revived = null;

  /** @param {Untyped} timer */
  function describeTimer(timer) {
    slots[FIRST] = timer[asyncId];
    slots[SECOND] = timer._repeat ? Kind.interval : Kind.timeout;
    slots[THIRD] = timer._idleTimeout;
    slots[FOURTH] = timer[kRefed] ? 0 : Flag.UNREFERENCED;
  }

  /** @param {Untyped} timer */
  function scheduleTimer(timer) {
    describeTimer(timer);
    schedule(timer._onTimeout);
  }

  /** @param {Untyped} immediate */
  function describeImmediate(immediate) {
    slots[FIRST] = immediate[asyncId];
    slots[SECOND] = Kind.immediate;
    slots[THIRD] = 0;
    slots[FOURTH] = 0;
  }

  /**
   * @param {number} id
   * @param {string} type
   * @param {number} trigger
   * @param {Untyped} resource
   */
  function init(id, type, trigger, resource) {
    if (resource === revived) {
      revived = null;
      fact(Relation.refreshed, id, 0, 0);
      scheduleTimer(resource);
      return;
    }
    const kind = type === 'TickObject' || type === 'Timeout' ? undefined : kindOfType.get(type);
    if (kind === undefined) return;
    slots[FIRST] = id;
    slots[SECOND] = kind;
    slots[THIRD] = trigger;
    beginIo();
    if (POOL_REQUESTS.includes(kind)) completions.watch(resource);
    senders.watch(type, resource);
    // A server's parser takes over the reading of its socket.
    const socket = type === 'HTTPINCOMINGMESSAGE' && resource.socket?._handle?.getAsyncId?.();
    if (socket) fact(Relation.aliased, id, socket, 0);
  }

  /** @param {number} id */
  function before(id) {
    const resource = resources[resources.length - 1];
    if (resource instanceof Immediate && resource[asyncId] === id) {
      describeImmediate(resource);
      runScheduled(resource._onImmediate);
    } else if (resource instanceof Timeout && resource[asyncId] === id) {
      describeTimer(resource);
      runScheduled(resource._onTimeout);
    }
  }

  // Once Node has queued the work, a full stack must not make its call throw.
  return allOf([
    completions,
    senders,
    guestHook(internals, { init, before }),
    // Every timer that is set, refreshed or repeated is appended to the list for its delay.
    replaceFunction(timerLists, 'append', (append) => (list, timer) => {
      append(list, timer);
      try {
        if (!(timer instanceof Timeout)) return;
        if (/** @type {Untyped} */ (timer)._destroyed) revived = timer;
        else scheduleTimer(timer);
      } catch {}
    }),
    replaceFunction(timerLists, 'remove', (remove) => (timer) => {
      remove(timer);
      if (!timer._destroyed && timer._onTimeout) return;
      slots[FIRST] = timer[asyncId];
      cancel();
    }),
    overrideMethods(immediateQueue, (inherited) => ({
      __proto__: inherited,
      /** @param {Untyped} immediate */
      append(immediate) {
        super.append(immediate);
        try {
          describeImmediate(immediate);
          schedule(immediate._onImmediate);
        } catch {}
      },
      /** @param {Untyped} immediate */
      remove(immediate) {
        super.remove(immediate);
        slots[FIRST] = immediate[asyncId];
        cancel();
      },
    })),
  ]);
}

module.exports = { adoptRunning, followCallbacks };
