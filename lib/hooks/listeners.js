'use strict';
// Which emitter delivers which event, and who subscribed. Each delivery is a scope.

const { isProxy } = require('node:util').types;
const { native } = require('../runtime/native');
const { knownOf, recordOf } = require('./emitter-records');
const { Emitter, How, Relation, fact, newObject } = require('./facts');
const nameOf = require('./names');

const { siteOfListener } = native;
// On an emitter of Node's, any other event may be the program's own.
/** @type {Set<unknown>} */
const NODES_EVENTS = new Set([
  ...['open', 'connect', 'ready', 'data', 'readable', 'drain', 'end', 'finish', 'error', 'close'],
  ...[
    'listening',
    'connection',
    'request',
    'socket',
    'response',
    'spawn',
    'online',
    'message',
    'exit',
  ],
]);

/**
 * @typedef {import('../runtime/addon').Untyped} Untyped
 */

/** @type {WeakMap<object, number>} By prototype. */
const sorts = new WeakMap();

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

/**
 * @param {object} emitter
 * @param {unknown} type
 */
const sortFor = (emitter, type) => (NODES_EVENTS.has(type) ? sortOf(emitter) : Emitter.plain);

/** @param {object} emitter */
function numberOf(emitter) {
  const record = recordOf(emitter);
  record.number ||= newObject();
  return record.number;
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
  for (const stream of Array.isArray(child.stdio) ? child.stdio.slice(1) : [])
    if (Object(stream) === stream) fact(Relation.pipeOf, numberOf(child), numberOf(stream), 0);
}

/**
 * @param {object} emitter
 * @param {unknown} type
 */
function noteUnheard(emitter, type) {
  // In another run it might have found a listener, and used it up.
  if (sortFor(emitter, type) === Emitter.plain)
    fact(Relation.emitted, numberOf(emitter), Emitter.plain, 0, nameOf(type));
}

/**
 * @param {object} emitter
 * @param {unknown} type
 */
const isEndOfStream = (emitter, type) =>
  (type === 'end' || type === 'finish' || type === 'close') && sortOf(emitter) !== Emitter.plain;

/**
 * A pipeline's callback is traced back through these, so they are recorded whoever listens.
 * @param {Untyped} emitter
 * @param {unknown} type
 */
function isMilestone(emitter, type) {
  if (!isEndOfStream(emitter, type)) return false;
  return Boolean(knownOf(emitter)?.number) || emitter._readableState?.pipes?.length > 0;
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
  const sort = sortFor(emitter, type);
  const isNodes = sort !== Emitter.plain;
  if (sort === Emitter.child && type === 'close') notePipes(emitter);
  const how =
    How.OPENS |
    (isNodes ? How.BY_NODE : How.LOCATED) |
    (type === 'data' || type === 'readable' ? How.BATCHES : 0);
  fact(Relation.emitted, numberOf(emitter), sort, how, nameOf(type), listener);
}

/**
 * @param {object} emitter
 * @param {unknown} type
 * @param {unknown} listener
 * @param {Untyped} earlier the listeners that the event has already
 */
function noteSubscription(emitter, type, listener, earlier) {
  const site = programsListener(listener);
  if (site === undefined) return;
  const hasEarlier = Number(programsListener(earlier) !== undefined);
  fact(Relation.subscribed, numberOf(emitter), hasEarlier, How.HANDS_ON, nameOf(type), site);
}

/** @param {object} signal an AbortSignal, which has got a listener */
function noteAbortListener(signal) {
  fact(Relation.subscribed, numberOf(signal), 0, How.HANDS_ON, nameOf('abort'));
}

/** @param {object} stream */
function noteResuming(stream) {
  if (sortOf(stream) === Emitter.endpoint) fact(Relation.resumed, numberOf(stream), 0, 0);
}

module.exports = {
  noteResuming,
  numberOf,
  isEndOfStream,
  noteAbortListener,
  noteEmit,
  noteSubscription,
};
