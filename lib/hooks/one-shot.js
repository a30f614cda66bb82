'use strict';
// Whether an owner still has work under way that will end by itself. `record` waits for that.

const { subscribe, unsubscribe } = require('node:diagnostics_channel');
const { native } = require('../runtime/native');
const { Trait, is } = require('../trace/kinds');
const { currentOwner, waitingFor } = require('./owners');

/** @typedef {import('../runtime/addon').Untyped} Untyped */

/**
 * To the addon a response is just one more read on a lasting socket, so the requests are asked.
 * @type {Record<string, (request: Untyped) => boolean>}
 */
const IS_UNANSWERED = {
  'http.client.request.start': (request) => !request.destroyed && !request.res?.complete,
  'undici:request:create': (request) => !request.aborted && !request.completed,
};

/** @param {import('./owners').Waiting} work */
const endsByItself = (work) =>
  work.kind !== 'interval' && (is(work, Trait.REQUEST) || !is(work, Trait.HANDLE));

/** @param {number} owner */
function followOneShotWork(owner) {
  /** @type {(() => boolean)[]} Each says whether one piece of work is still under way. */
  const known = [];

  const subscriptions = Object.entries(IS_UNANSWERED).map(([channel, isUnanswered]) => {
    /** @param {Untyped} message */
    const onRequest = ({ request }) => {
      if (currentOwner() === owner) known.push(() => isUnanswered(request));
    };
    subscribe(channel, onRequest);
    return () => unsubscribe(channel, onRequest);
  });

  function hasKnownWork() {
    while (known.length > 0 && !known[known.length - 1]()) known.pop();
    return known.length > 0;
  }

  return {
    // Listing the waiting work takes as long as there is of it, so one list is used up first.
    isUnderWay() {
      if (hasKnownWork()) return true;
      for (const work of waitingFor(owner)) {
        if (endsByItself(work)) known.push(() => native.isWaiting(work.asyncId));
      }
      return hasKnownWork();
    },
    stop() {
      for (const stop of subscriptions) stop();
    },
  };
}

module.exports = followOneShotWork;
