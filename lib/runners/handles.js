'use strict';
// A socket or a child process may be a fixture that one test started for all, so what it does later
// is no leak in itself. These tell apart the two cases that are: an HTTP request that has had no
// response, and a child that was left to exit by itself.

const { subscribe } = require('node:diagnostics_channel');
const { reachInternals } = require('../hooks/internals');
const { currentOwner, waitingFor } = require('../hooks/owners');

/**
 * @typedef {import('../addon').Untyped} Untyped
 * @typedef {import('../hooks/owners').Waiting} Waiting
 */

/** @param {Untyped} object a socket, a server, a child process or a port */
const asyncIdOf = (object) => (object._handle ?? object).getAsyncId?.();

/**
 * The objects whose handles keep the loop alive, by async id.
 * @returns {Map<number, Untyped>}
 */
function activeHandles() {
  const objects = reachInternals().process._getActiveHandles();
  return new Map(objects.map((/** @type {Untyped} */ object) => [asyncIdOf(object), object]));
}

/**
 * Follows the HTTP requests that running tests make.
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
    if (isRunning(owner)) byOwner.set(owner, (byOwner.get(owner) ?? new Set()).add(request));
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
          abandoned.set(request, { ...socket, kind: 'http', isInherited: false, runs: 1 });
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

/** Follows the child processes that tests leave running. */
function followChildren() {
  /** @type {Map<number, import('node:child_process').ChildProcess[]>} */
  const byOwner = new Map();
  return {
    /** @param {number} owner whose test has just ended */
    abandon(owner) {
      const waiting = waitingFor(owner).filter(({ kind }) => kind === 'process');
      if (waiting.length === 0) return;
      const active = activeHandles();
      byOwner.set(
        owner,
        waiting.flatMap(({ asyncId }) => active.get(asyncId) ?? []),
      );
    },
    forget: () => byOwner.clear(),
    /** @param {number} owner */
    isUnattended: (owner) => byOwner.get(owner)?.some((child) => !child.killed) ?? false,
  };
}

module.exports = { activeHandles, followChildren, followRequests };
