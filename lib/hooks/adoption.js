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
 * @param {Internals} internals
 * @param {Untyped} resource
 */
function kindOfResource({ bindings: { asyncWrap } }, resource) {
  if (kinds === undefined) {
    kinds = [];
    for (const [type, provider] of Object.entries(asyncWrap.Providers))
      kinds[provider] = kindOf(type);
  }
  return kinds[resource?.getProviderType?.()];
}

/**
 * Gives a handle's later callbacks its kind and its id. Returns that id.
 * @param {Internals} internals
 * @param {Untyped} handle
 * @returns {number | undefined}
 */
function adoptHandle(internals, handle) {
  const kind = kindOfResource(internals, handle);
  if (kind === undefined || !is({ kind: KINDS[kind] }, Trait.HANDLE)) return;
  native.adoptHandle(handle.getAsyncId(), kind);
  return handle.getAsyncId();
}

/**
 * Node lists only the handles that are referenced; the others are adopted when they next are.
 * @param {Internals} internals
 */
function adoptOpen(internals) {
  const { asyncWrap, processMethods } = internals.bindings;
  const running = asyncWrap.lazyExecutionAsyncResource?.(0) ?? asyncWrap.executionAsyncResource(0);
  const kind = kindOfResource(internals, running);
  if (kind && POOL_REQUESTS.includes(kind)) native.adoptRunning(kind);

  for (const owner of processMethods._getActiveHandles()) {
    const socket = adoptHandle(internals, owner._handle ?? owner);
    // The socket under TLS, and the parser that reads for a server.
    adoptHandle(internals, owner._handle?._parent);
    const parser = adoptHandle(internals, owner.parser);
    if (parser && socket) fact(Relation.aliased, parser, socket, 0);
  }
}

module.exports = { adoptHandle, adoptOpen };
