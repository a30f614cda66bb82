'use strict';
// Which emitter delivers which event, and who subscribed. Each delivery is a scope.

const { isProxy } = require('node:util').types;
const { native } = require('../runtime/native');
const { Emitter, How, Relation, fact, newObject } = require('./facts');

const { siteOfListener } = native;
// A program may make up names without end, and the table of sites is finite.
const MOST_NAMES = 1024;

/**
 * @typedef {import('../runtime/addon').Untyped} Untyped
 * @typedef {{ number: number, sort: number }} Identity
 */

/** @type {WeakMap<object, Identity>} */
const identities = new WeakMap();
/** @type {WeakMap<object, number>} By prototype. */
const sorts = new WeakMap();
/** @type {Map<unknown, number>} */
const names = new Map();

/**
 * By their methods, so that none of these classes has to be loaded.
 * @param {object} prototype
 */
function sortOfClass(prototype) {
  // A socket, or a stream of `fs`.
  if ('_getpeername' in prototype || 'autoClose' in prototype) return Emitter.endpoint;
  if ('_transform' in prototype && 'cork' in prototype) return Emitter.transform;
  if ('readableEnded' in prototype || 'writableEnded' in prototype) return Emitter.stream;
  if ('spawn' in prototype && 'kill' in prototype && 'unref' in prototype) return Emitter.child;
  if ('_listen2' in prototype) return Emitter.server;
  return 'getHeapSnapshot' in prototype ? Emitter.worker : Emitter.plain;
}

/** @param {object} emitter */
function sortOf(emitter) {
  const prototype = isProxy(emitter) ? null : Object.getPrototypeOf(emitter);
  if (prototype === null) return Emitter.plain;
  let sort = sorts.get(prototype);
  if (sort === undefined) {
    sort = sortOfClass(prototype);
    sorts.set(prototype, sort);
  }
  return sort;
}

/** @param {object} emitter */
function identityOf(emitter) {
  let identity = identities.get(emitter);
  if (identity === undefined) {
    identity = { number: newObject(), sort: sortOf(emitter) };
    identities.set(emitter, identity);
  }
  return identity;
}

/** @param {unknown} type */
function nameOf(type) {
  let site = names.get(type);
  if (site === undefined) {
    if (names.size === MOST_NAMES || Object(type) === type) return 0;
    site = native.siteOfName(String(type));
    names.set(type, site);
  }
  return site;
}

/**
 * The site of the first listener that is not Node's own, if there is one.
 * @param {Untyped} listeners one, several or none, as in `_events`
 * @returns {number | undefined}
 */
function programsListener(listeners) {
  if (listeners === undefined) return undefined;
  if (typeof listeners === 'function') {
    const site = siteOfListener(listeners);
    if (site === undefined || site >= 0) return site;
    return listeners.listener === undefined ? -site : programsListener(listeners.listener);
  }
  if (!Array.isArray(listeners)) return undefined;
  for (let i = 0; i < listeners.length; i++) {
    const site = programsListener(listeners[i]);
    if (site !== undefined) return site;
  }
  return undefined;
}

/** @param {Untyped} child */
function notePipes(child) {
  for (const stream of child.stdio?.slice(1) ?? [])
    if (stream) fact(Relation.pipeOf, identityOf(child).number, identityOf(stream).number, 0);
}

/**
 * @param {object} emitter
 * @param {unknown} type
 */
function noteUnheard(emitter, type) {
  // In another run it might have found a listener, and used it up.
  if (sortOf(emitter) === Emitter.plain)
    fact(Relation.emitted, identityOf(emitter).number, Emitter.plain, 0, nameOf(type));
}

/**
 * @param {object} emitter
 * @param {unknown} type
 */
const isEndOfStream = (emitter, type) =>
  (type === 'end' || type === 'finish' || type === 'close') && sortOf(emitter) !== Emitter.plain;

/**
 * A pipeline goes on from the end of a stream that is piped, and from the end of one that was ended.
 * @param {Untyped} emitter
 * @param {unknown} type
 */
function isMilestone(emitter, type) {
  if (!isEndOfStream(emitter, type)) return false;
  return identities.has(emitter) || emitter._readableState?.pipes?.length > 0;
}

/**
 * Call it from the stand-in of `emit`.
 * @param {object} emitter
 * @param {unknown} type
 * @param {Untyped} listeners
 */
function noteEmit(emitter, type, listeners) {
  const listener = programsListener(listeners);
  if (type === 'data' && listener === undefined) native.takeChunk();
  if (listeners === undefined) return noteUnheard(emitter, type);
  if (listener === undefined && !isMilestone(emitter, type)) return;
  const identity = identityOf(emitter);
  const isNodes = identity.sort !== Emitter.plain;
  if (identity.sort === Emitter.child && type === 'close') notePipes(emitter);
  const how =
    How.OPENS |
    (isNodes ? How.BY_NODE : How.LOCATED) |
    (type === 'data' || type === 'readable' ? How.BATCHES : 0);
  fact(Relation.emitted, identity.number, identity.sort, how, nameOf(type), listener);
}

/**
 * @param {object} emitter
 * @param {unknown} type
 * @param {unknown} listener
 * @param {Untyped} earlier the listeners that the event has already
 */
function noteSubscription(emitter, type, listener, earlier) {
  // An error takes the code down another path.
  const site = type === 'error' ? undefined : programsListener(listener);
  if (site === undefined) return;
  const hasEarlier = Number(programsListener(earlier) !== undefined);
  fact(
    Relation.subscribed,
    identityOf(emitter).number,
    hasEarlier,
    How.HANDS_ON,
    nameOf(type),
    site,
  );
}

/** @param {object} signal an AbortSignal, which has got a listener */
function noteAbortListener(signal) {
  fact(Relation.subscribed, identityOf(signal).number, 0, How.HANDS_ON, nameOf('abort'));
}

module.exports = { identityOf, isEndOfStream, noteAbortListener, noteEmit, noteSubscription };
