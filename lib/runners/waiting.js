'use strict';
// What a test, or a run whose tests are over, still has unfinished.

const { takeCensus } = require('../hooks/endings');
const { reachInternals } = require('../hooks/internals');
const { NOBODY } = require('../hooks/owners');
const { awaitedBy, phraseOfItem } = require('../report/pending');
const { number, safe } = require('../report/words');
const { native } = require('../runtime/native');
const { State, unfinishedAmong } = require('../trace/unfinished');
const { titleOf } = require('./leak-text');

const SHOWN = 8;

/**
 * @typedef {import('../trace/unfinished').Item} Item
 * @typedef {import('./run').Attempt} Attempt
 * @typedef {import('./run').Run} Run
 */

/** @param {(item: Item) => boolean} [wants] */
function unfinishedNow(wants) {
  takeCensus(reachInternals());
  return unfinishedAmong(native.liveEntries(), { wants });
}

/**
 * Without an owner it may be anyone's, and Node sets timers of its own on any line's behalf.
 * @param {Item} item
 * @param {Run} run
 */
function isOfTests(item, run) {
  const { fn, site, owner, state } = item;
  if (run.isRunners(item) || (fn?.origin === 'node' && state & State.INDIRECT)) return false;
  return (
    fn?.origin === 'user' || site?.origin === 'user' || (owner !== NOBODY && site !== undefined)
  );
}

/**
 * @param {number} owner
 * @param {Run} run
 */
const unfinishedOf = (owner, run) =>
  unfinishedNow((item) => item.owner === owner && isOfTests(item, run));

/**
 * @param {Item[]} items
 * @param {(item: Item) => string} describe
 */
function linesOf(items, describe) {
  const lines = items.slice(0, SHOWN).map(describe);
  return items.length > SHOWN ? [...lines, `and ${number(items.length - SHOWN)} more`] : lines;
}

/**
 * @param {Item} item
 * @param {string} cwd
 */
function describeItem(item, cwd) {
  const phrase = phraseOfItem(item, cwd);
  const isTelling = item.targets.some(
    ({ site, event, work }) => event || work.length > 0 || site?.line !== item.site?.line,
  );
  if (isTelling) return `${phrase}, on ${awaitedBy(item, cwd)}`;
  return item.state & State.UNREFERENCED ? `${phrase}, unreferenced` : phrase;
}

/**
 * @param {{ owner: number, run: Run }} attempt that has run out of time
 * @param {{ isInHook?: boolean, hasFakeTimers: boolean }} facts
 */
function describeWaiting({ owner, run }, { isInHook, hasFakeTimers }) {
  const items = unfinishedOf(isInHook ? NOBODY : owner, run);
  const awaits = items.filter(({ sort }) => sort === 'await');
  const queued = items.filter(({ sort }) => sort !== 'await');
  const lines = linesOf([...awaits, ...queued], (item) => describeItem(item, run.cwd));
  if (hasFakeTimers)
    lines.push('timers are faked, so none fires until the test advances the clock');
  else if (queued.length === 0) lines.push('no timer, immediate or I/O of its own was pending');
  return lines;
}

/** @param {Attempt} attempt that has failed */
const describeInFlight = ({ owner, run }) =>
  linesOf(unfinishedOf(owner, run), (item) => describeItem(item, run.cwd));

/**
 * @param {{ owner: number, run: Run, test?: import('./run').Test }} hanging a test, or else a hook
 * @param {{ name: string, seconds: number, hasFakeTimers: boolean }} facts
 */
function describeHang({ owner, run, test }, { name, seconds, hasFakeTimers }) {
  const isInHook =
    unfinishedOf(owner, run).length === 0 &&
    unfinishedOf(NOBODY, run).some(({ sort }) => sort === 'await');
  const waiter = isInHook ? NOBODY : owner;
  const others = unfinishedNow(
    (item) => item.keepsAlive && item.owner !== waiter && isOfTests(item, run),
  );
  const lines = [
    ...describeWaiting({ owner: waiter, run }, { hasFakeTimers }),
    ...linesOf(others, (item) => `${phraseOfItem(item, run.cwd)} keeps the process up`),
  ];
  const title = test ? titleOf(test) : `the ${safe(name)}`;
  const heading = `looptrace: ${title} has no timeout, and has waited ${seconds} s:`;
  return [heading, ...lines.map((line) => `  ${line}`)].join('\n');
}

/**
 * Nothing, if the runner itself holds the process: it may have more files to run.
 * @param {Run} run
 */
function describeHolders(run) {
  const holders = unfinishedNow(({ keepsAlive }) => keepsAlive);
  /** @param {Item} item */
  const isRunners = (item) =>
    run.isRunners(item) || (item.state & State.UNSEEN && ['channel', 'stdin'].includes(item.sort));
  if (holders.some(isRunners) || holders.every(({ state }) => state & State.UNSEEN)) return;
  const lines = linesOf(holders, (item) => {
    const test = item.count === 1 ? run.tests.get(item.owner) : undefined;
    return phraseOfItem(item, run.cwd) + (test ? `, left by ${titleOf(test)}` : '');
  });
  const heading = 'looptrace: the tests are over, and the process is kept alive by:';
  return [heading, ...lines.map((line) => `  ${line}`)].join('\n');
}

module.exports = {
  describeHang,
  describeHolders,
  describeInFlight,
  describeWaiting,
  unfinishedOf,
};
