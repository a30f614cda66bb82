'use strict';
// What was under way before anyone followed tasks, and so was seen by no hook.

const { native, KINDS } = require('../runtime/native');
const { Trait, is } = require('../trace/kinds');
const { Relation, fact } = require('./facts');
const { POOL_REQUESTS, kindOf } = require('./resources');

/**
 * @typedef {import('../runtime/addon').Untyped} Untyped
 * @typedef {import('./internals').Internals} Internals
 */

/** @type {(number | undefined)[] | undefined} By the number of Node's provider. */
let kinds;

/**
 * Its id and its kind, if it is one of Node's native resources.
 * @param {Internals} internals
 * @param {unknown} resource
 * @returns {[number, number | undefined] | []}
 */
function identify({ bindings: { asyncWrap, tcpWrap } }, resource) {
  if (kinds === undefined) {
    kinds = [];
    for (const [type, provider] of Object.entries(asyncWrap.Providers))
      kinds[provider] = kindOf(type);
  }
  // A port hides these two, and a socket's fields may hold anything.
  const { getAsyncId, getProviderType } = tcpWrap.TCP.prototype;
  try {
    return resource ? [getAsyncId.call(resource), kinds[getProviderType.call(resource)]] : [];
  } catch {
    return [];
  }
}

/**
 * Gives a handle's later callbacks its kind and its id. Returns that id.
 * @param {Internals} internals
 * @param {Untyped} handle
 * @returns {number | undefined}
 */
function adoptHandle(internals, handle) {
  const [id, kind] = identify(internals, handle);
  if (id && kind && is({ kind: KINDS[kind] }, Trait.HANDLE)) native.adoptHandle(id, kind);
  return id;
}

/**
 * @param {Internals} internals
 * @param {Untyped} owner a socket, a server or the like
 */
function adoptHandlesOf(internals, owner) {
  const socket = adoptHandle(internals, owner._handle ?? owner);
  // The socket under TLS, and the parser that reads for a server.
  adoptHandle(internals, owner._handle?._parent);
  const parser = adoptHandle(internals, Object.getOwnPropertyDescriptor(owner, 'parser')?.value);
  if (parser && socket) fact(Relation.aliased, parser, socket, 0);
}

/**
 * Node lists only the handles that are referenced; the others are adopted when they next are.
 * @param {Internals} internals
 */
function adoptOpen(internals) {
  const { asyncWrap, processMethods } = internals.bindings;
  const running = asyncWrap.lazyExecutionAsyncResource?.(0) ?? asyncWrap.executionAsyncResource(0);
  const [, kind] = identify(internals, running);
  if (kind && POOL_REQUESTS.includes(kind)) native.adoptRunning(kind);

  for (const owner of processMethods._getActiveHandles()) {
    try {
      adoptHandlesOf(internals, owner);
    } catch {
      // The program has made its socket into something else.
    }
  }
}

module.exports = { adoptHandle, adoptOpen };
