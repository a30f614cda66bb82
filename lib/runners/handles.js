'use strict';
// What only Node's own objects can tell about a test's leftovers: which HTTP request has had no
// response, and which work the test has cancelled.

const { subscribe } = require('node:diagnostics_channel');
const { reachInternals } = require('../hooks/internals');
const { currentOwner, waitingFor } = require('../hooks/owners');

/**
 * @typedef {import('../runtime/addon').Untyped} Untyped
 * @typedef {import('../hooks/owners').Waiting} Waiting
 */

/** @param {Untyped} object a socket, a server, a child process or a port */
const asyncIdOf = (object) => (object._handle?._parent ?? object._handle ?? object).getAsyncId?.();

/**
 * The objects whose handles keep the loop alive, by async id.
 * @returns {Map<number, Untyped>}
 */
function activeHandles() {
  const objects = reachInternals().process._getActiveHandles();
  return new Map(objects.map((/** @type {Untyped} */ object) => [asyncIdOf(object), object]));
}

/**
 * A socket may be a fixture that one test opened for all, so its reads are no leak in themselves.
 * The response to a request that a test made is one.
 * @param {(owner: number) => boolean} isRunning
 * @param {(work: Waiting) => void} onLateResponse
 */
function followRequests(isRunning, onLateResponse) {
  /** @type {Map<number, Set<import('node:http').ClientRequest>>} */
  const byOwner = new Map();
  /** @type {Map<import('node:http').ClientRequest, Waiting>} */
  const abandoned = new Map();

  subscribe('http.client.request.start', (/** @type {Untyped} */ { request }) => {
    const owner = currentOwner();
    if (isRunning(owner)) byOwner.getOrInsert(owner, new Set()).add(request);
  });
  subscribe('http.client.response.finish', (/** @type {Untyped} */ { request }) => {
    for (const requests of byOwner.values()) requests.delete(request);
    const work = abandoned.get(request);
    if (work && abandoned.delete(request)) onLateResponse(work);
  });

  return {
    /** @param {number} owner whose test has just ended */
    abandon(owner) {
      const requests = [...(byOwner.get(owner) ?? [])].filter((each) => !each.destroyed);
      byOwner.delete(owner);
      const handles = requests.length > 0 ? waitingFor(owner, true) : [];
      for (const request of requests) {
        const id = request.socket && asyncIdOf(request.socket);
        const socket = handles.find(({ asyncId }) => asyncId === id);
        if (socket)
          abandoned.set(request, {
            ...socket,
            kind: 'http',
            isInherited: false,
            runs: 1,
            lineage: 0,
          });
      }
    },
    /** Those that still wait, which it then forgets. */
    takeUnanswered() {
      // A connection that is under way is a leak of its own, and one that is not never will be.
      const open = [...abandoned].filter(
        ([{ destroyed, socket }]) => !destroyed && !socket?.connecting,
      );
      abandoned.clear();
      return open.map(([, work]) => work);
    },
  };
}

/**
 * A socket looks its host up with a callback of Node's.
 * @param {number} asyncId
 */
function isLookupOfSocket(asyncId) {
  /** @type {Untyped[]} */
  const requests = reachInternals().process._getActiveRequests();
  return requests.some(
    (request) => asyncIdOf(request) === asyncId && request.callback?.name === 'emitLookup',
  );
}

/**
 * A child that has been killed still exits, and a socket that has been destroyed still hears of its
 * lookup or its connect. The test has done all that it can about those.
 */
function followCancellations() {
  /** @type {Map<number, { children: import('node:child_process').ChildProcess[], kinds: string[] }>} */
  const byOwner = new Map();
  return {
    /** @param {number} owner whose test has just ended */
    note(owner) {
      const waiting = waitingFor(owner).filter(({ kind }) =>
        ['process', 'connect', 'dns'].includes(kind),
      );
      if (waiting.length === 0) return;
      const active = activeHandles();
      const isConnecting = waitingFor(owner, true).some(
        ({ asyncId }) => active.get(asyncId)?.connecting,
      );
      const ofSockets = waiting.filter(
        ({ kind, asyncId }) => kind === 'connect' || (kind === 'dns' && isLookupOfSocket(asyncId)),
      );
      byOwner.set(owner, {
        children: waiting.flatMap(({ asyncId }) => active.get(asyncId) ?? []),
        kinds: isConnecting ? [] : ofSockets.map(({ kind }) => kind),
      });
    },
    /** @param {Waiting} work */
    covers({ owner, kind }) {
      const { children = [], kinds = [] } = byOwner.get(owner) ?? {};
      return kind === 'process' ? children.every(({ killed }) => killed) : kinds.includes(kind);
    },
    /** A child's listeners would keep all of its test file in memory. */
    releaseChildren() {
      for (const entry of byOwner.values()) entry.children = [];
    },
  };
}

module.exports = { followCancellations, followRequests };
