'use strict';
// The loop's own promises about two callbacks: that the first, with its drains, is over before the
// second begins. Each argues from who queued them, never from the places that one run shows.

const { Flag } = require('../runtime/native');
const { Trait, is } = require('../trace/kinds');
const { eventOf, isPrompt } = require('./contracts');
const { isCallback } = require('./nodes');

/**
 * @typedef {import('./types').Node} Node
 * @typedef {import('./prover').Prover} Prover
 * @typedef {(a: Node, b: Node, prover: Prover) => unknown} Test
 */

/**
 * Before libuv 1.48, which came with Node 22, a timers pass also ran timers that were armed during it.
 * @param {import('..').TraceInfo} info
 */
function timersWaitForCheck({ node, uv }) {
  const [major, minor] = uv.split('.').map(Number);
  return Number.parseInt(node, 10) >= 22 && major * 1000 + minor >= 1048;
}

/** @type {Test} */
function isQueuedFirst(a, b, prover) {
  const [first, second] = [prover.homeOf(a, 'late'), prover.homeOf(b, 'early')];
  return first && second && prover.precedes(first, second, 'deferred');
}

/**
 * The callback, or the listener of one, in whose gap the work is always queued.
 * @param {Node} work
 * @param {Prover} prover
 */
function fixedSourceOf(work, prover) {
  const home = prover.homeOf(work, 'early') && prover.homeOf(work, 'late');
  const root = home && prover.rootOf(home);
  return root && root.step.type === 'callback' && (root.order === -1 || isPrompt(root))
    ? root
    : undefined;
}

/**
 * @param {Node} work
 * @param {Node | undefined} limit
 * @param {Prover} prover
 */
function isQueuedByGapOf(work, limit, prover) {
  const home = prover.homeOf(work, 'late');
  return home && limit && prover.precedes(home, limit, 'gap');
}

/**
 * Whether the callback, and each that led to it, keeps the loop alive until it has run.
 * @param {Node} start
 * @param {Prover} prover
 */
function holdsLoop(start, prover) {
  const { facts } = prover.graph;
  const waiting = [start];
  const seen = new Set();
  for (let node = waiting.pop(); node !== undefined; node = waiting.pop()) {
    const { step, key } = node;
    if (seen.has(key) || (step.type === 'callback' && step.phase === 'main')) continue;
    seen.add(key);
    const isLoose =
      isCallback(node) &&
      (is(step, Trait.HANDLE) ||
        step.flags & Flag.UNREFERENCED ||
        facts.about('unreferenced', step.ticket).length > 0);
    const sources = isLoose ? undefined : prover.deadlinesOf(node);
    if (sources === undefined)
      return prover.trusts({ kind: 'unreferenced', at: node }, 'late', start);
    for (const source of sources) waiting.push(source);
  }
  return true;
}

/**
 * Unlike `beforeExit`, it is followed by no other callback.
 * @param {Node} callback
 * @param {Prover} prover
 */
const isExit = ({ step }, { graph }) =>
  step.phase === 'main' &&
  graph.facts.about('emitted', step.id, 'id').some((emit) => eventOf(emit) === 'exit');

/** @type {[import('./types').Rule, Test][]} */
const RULES = [
  ['drains-first', (a) => a.step.kind === 'script'],
  [
    'exit',
    (a, b, prover) => b.step.phase === 'main' && b.step.kind === 'unknown' && holdsLoop(a, prover),
  ],
  [
    'close-last',
    (a, b) => b.step.kind === 'close' && a.step.ticket !== 0 && a.step.ticket === b.step.ticket,
  ],
  [
    'immediates',
    (a, b, prover) =>
      a.step.kind === 'immediate' && b.step.kind === 'immediate' && isQueuedFirst(a, b, prover),
  ],
  [
    'timers',
    (a, b, prover) =>
      is(a.step, Trait.TIMER) &&
      is(b.step, Trait.TIMER) &&
      a.step.delay === b.step.delay &&
      isQueuedFirst(a, b, prover),
  ],
  [
    'check-first',
    (a, b, prover) => {
      const source =
        a.step.kind === 'immediate' && is(b.step, Trait.TIMER)
          ? fixedSourceOf(b, prover)
          : undefined;
      if (source === undefined) return false;
      const isCheckNext =
        is(source.step, Trait.BEFORE_CHECK) ||
        (is(source.step, Trait.TIMER) && timersWaitForCheck(prover.graph.source.info));
      return isCheckNext && isQueuedByGapOf(a, source, prover);
    },
  ],
  [
    'batch',
    (a, b, prover) => {
      const source = a.step.kind === 'immediate' ? fixedSourceOf(b, prover) : undefined;
      if (source?.step.kind !== 'immediate' || source.key === a.key) return false;
      return isQueuedByGapOf(a, prover.homeOf(source, 'early'), prover);
    },
  ],
];

module.exports = { RULES, isExit };
