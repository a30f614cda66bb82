'use strict';
// Timers, immediates and I/O: tells the addon when each is queued, cancelled and about to run.

const { native, shared, numbered, Flag, KINDS, Slot } = require('../runtime/native');
const followCompletions = require('./completions');
const { Relation, fact } = require('./facts');
const guestHook = require('./guest');
const watchLists = require('./lists');
const { allOf } = require('./patch');
const { POOL_REQUESTS, kindOf, sortOf } = require('./resources');
const { followSenders } = require('./senders');
const { followUses } = require('./uses');

const { slots } = shared;
const { first: FIRST, second: SECOND, third: THIRD, fourth: FOURTH } = Slot;
const { beginIo, cancel, runScheduled, schedule } = native;
const Kind = numbered(KINDS);

/** @typedef {import('../runtime/addon').Untyped} Untyped */

/** @type {import('.').MakePatch} */
function followCallbacks(internals) {
  const { Immediate, Timeout, kRefed } = internals.modules.timers;
  const asyncWrap = internals.bindings.asyncWrap;
  const asyncId = internals.modules.timers.async_id_symbol;
  const { execution_async_resources: resources } = asyncWrap;
  const completions = followCompletions();
  const senders = followSenders(internals);
  const uses = followUses();
  const providers = Object.keys(asyncWrap.Providers);
  const kindOfType = new Map(providers.map((type) => [type, kindOf(type)]));
  const sortOfType = new Map(providers.map((type) => [type, sortOf(type)]));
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
    slots[FOURTH] = uses.begin(id, type, resource);
    slots[FIRST] = id;
    slots[SECOND] = kind + Number(sortOfType.get(type)) * 256;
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

  /** @param {Untyped} work */
  function cancelWork(work) {
    slots[FIRST] = work[asyncId];
    cancel();
  }

  return allOf([
    completions,
    senders,
    uses,
    guestHook(internals, { init, before }),
    watchLists(internals, {
      timerSet(timer) {
        if (timer._destroyed) revived = timer;
        else scheduleTimer(timer);
      },
      timerCleared: cancelWork,
      immediateSet(immediate) {
        describeImmediate(immediate);
        schedule(immediate._onImmediate);
      },
      immediateCleared: cancelWork,
    }),
  ]);
}

module.exports = { followCallbacks };
