'use strict';
// What a test that has timed out is still waiting for.

const { waitingFor } = require('../hooks/owners');
const { native } = require('../runtime/native');
const { lineOf, number, phraseOf } = require('../report/words');
const { activeHandles } = require('./handles');
const { describeWork } = require('./leak-text');

const SHOWN = 8;

/** @type {Partial<Record<import('..').Kind, string>>} */
const HANDLES = {
  read: 'data on the socket',
  accept: 'a connection to the server',
  message: 'a message on the port',
};

/**
 * @param {number} owner
 * @param {import('./run').Run} run
 */
function describeQueued(owner, run) {
  const active = activeHandles();
  return waitingFor(owner, true).flatMap((work) => {
    const { kind, fn, site } = work;
    const isUsers = fn?.origin === 'user' || site?.origin === 'user';
    // Without an owner it may be anyone's, and Node sets timers of its own on any line's behalf.
    const isNodes = fn?.origin === 'node' && work.isInherited;
    if (run.isRunners(work) || isNodes || (!isUsers && (owner === 0 || site === undefined)))
      return [];
    if (kind in HANDLES) {
      return site && active.has(work.asyncId)
        ? `${HANDLES[kind]} opened at ${lineOf(site, run.cwd)}`
        : [];
    }
    return ['zlib', 'http', 'signal', 'io'].includes(kind) ? [] : describeWork(work, run.cwd);
  });
}

/**
 * @param {import('./run').Attempt} attempt
 * @param {{ isInHook?: boolean, hasFakeTimers: boolean }} facts
 */
function describeWaiting({ owner, awaits, run }, { isInHook, hasFakeTimers }) {
  const awaited = [...(isInHook ? run.hookAwaits : awaits)]
    .filter(([, count]) => count > 0)
    .map(([id]) => native.liveSite(id))
    .map((site) => phraseOf({ kind: 'await', fn: site, site, delay: 0 }, run.cwd));
  const queued = describeQueued(isInHook ? 0 : owner, run);

  const all = [...new Set([...awaited, ...queued])];
  const lines = all.slice(0, SHOWN);
  if (all.length > SHOWN) lines.push(`and ${number(all.length - SHOWN)} more`);
  if (hasFakeTimers)
    lines.push('timers are faked, so none fires until the test advances the clock');
  else if (queued.length === 0) lines.push('no timer, immediate or I/O of its own was pending');
  return lines;
}

module.exports = { describeWaiting };
