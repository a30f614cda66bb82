'use strict';
// State that a trace cannot see behaves the same in every run if the code that might touch it runs
// in one order. A rival is code of the program's that has no fixed order with a given node.

const { Trait, is } = require('../trace/kinds');
const { isPrograms } = require('../trace/ledger');
const { emitsOf, eventOf } = require('./contracts');
const { RULES } = require('./rules');

/**
 * @typedef {import('./types').Node} Node
 * @typedef {import('../trace/row').Row} Row
 * @typedef {import('../trace/facts').Fact} Fact
 * @typedef {Omit<import('./types').Chance, 'doubt'>} Found
 *
 * @typedef {object} Search
 * @property {Node} anchor
 * @property {number} owner the test that the question is about, or 0
 * @property {number} [since] the step that made the state, if that is known
 * @property {boolean} [isOneLine] what comes before the anchor must have a fixed order too
 * @property {(node: Node) => boolean} [canReach] narrows the search to code that can touch the state
 */

/**
 * A test runner's own work goes on around every test.
 * @param {Row | Fact} item
 * @param {number} owner
 */
const concerns = ({ owner: its, fn, site }, owner) =>
  owner === 0 || its === owner || (fn ?? site)?.origin === 'user';

/**
 * Node's own timers are housekeeping.
 * @param {Row} work
 */
const isAskedFor = ({ fn, site }) =>
  isPrograms(fn) ||
  (fn?.origin !== 'node' && fn?.origin !== 'looptrace' && site?.origin !== 'node');

/**
 * @param {import('./graph').Graph} graph
 * @param {Row | Fact} item
 * @param {number} [upTo] picks the last of a run of like steps, up to this one, and not the first
 */
function nodeOf(graph, item, upTo = 0) {
  if ('relation' in item) return graph.ofFact(item);
  return upTo > 0 && item.type === 'task'
    ? graph.step(Math.min(item.id + item.count - 1, upTo))
    : graph.ofRow(item);
}

/**
 * Work that went on side by side is over if the anchor waited for it. If only the loop's rules put it
 * first, the order within it may still have left its mark on the state.
 * @param {import('./types').Rule | false} rule
 */
const isJoined = (rule) => rule !== false && !RULES.some(([name]) => name === rule);

/**
 * Work that did not run in this run might have in another, and been first.
 * @param {import('./prover').Prover} prover
 * @param {Search} search
 * @param {boolean} [withIntervals] also the next run of one that has run before
 */
function unfinishedRival(
  prover,
  { anchor, owner, since = anchor.step.callback },
  withIntervals = true,
) {
  return prover.graph.source.unfinished().find(({ row, cancelledIn = since, hasRun }) => {
    prover.budget.spend();
    if (
      cancelledIn < since ||
      (hasRun && !withIntervals) ||
      !isAskedFor(row) ||
      !concerns(row, owner)
    )
      return false;
    const queued = prover.graph.ofRow(row);
    return !(queued && (queued.step.id === anchor.step.id || prover.precedes(anchor, queued)));
  })?.row;
}

/**
 * A listener that was never called might be called in another run. Those count that can reach the
 * state, or, where anything can, those of the user's for a timeout.
 * @param {import('./prover').Prover} prover
 * @param {Search} search
 */
function silentListener(prover, search) {
  const { anchor, owner, since = 0, canReach } = search;
  const { graph } = prover;
  let mayFail = false;
  for (const fact of graph.facts.all('subscribed')) {
    if (
      fact.id < since ||
      !(canReach || (eventOf(fact) === 'timeout' && fact.fn?.origin === 'user'))
    )
      continue;
    prover.budget.spend();
    const act = graph.ofFact(fact);
    if (act === undefined || !concerns(fact, owner) || (canReach && !canReach(act))) continue;
    const wasCalled =
      Number(emitsOf(graph, fact.object, [eventOf(fact)]).at(-1)?.order) > fact.order;
    if (wasCalled || prover.precedes(anchor, act)) continue;
    if (eventOf(fact) !== 'error') return fact;
    mayFail = true;
  }
  // An error that comes by itself is another path, but a deadline brings one about by timing alone.
  return mayFail ? rivalTimer(prover, search) : undefined;
}

/**
 * @param {import('./prover').Prover} prover
 * @param {Search} search
 */
function rivalTimer(prover, search) {
  /** @type {Search} */
  const timers = { ...search, canReach: ({ step }) => is(step, Trait.TIMER) };
  return unorderedActivity(prover, timers, -1) ?? unorderedActivity(prover, timers, 1);
}

/**
 * @param {import('./prover').Prover} prover
 * @param {Search} search
 * @param {1 | -1} direction
 */
function unorderedActivity(prover, { anchor, owner, since = 0, canReach, isOneLine }, direction) {
  const { graph } = prover;
  let nearest = anchor;
  for (const item of graph.source.activityFrom(anchor.step.id, direction)) {
    if (item.id < since && direction === -1) break;
    prover.budget.spend();
    if (item.id === anchor.step.id || !concerns(item, owner)) continue;
    const node = nodeOf(graph, item, direction === 1 ? 0 : anchor.step.id - 1);
    if (node === undefined) return item;
    if (canReach && !canReach(node)) continue;
    const isOrdered =
      direction === 1
        ? prover.precedes(anchor, node)
        : prover.precedes(node, nearest) ||
          (!isOneLine && [node, nearest].every((each) => isJoined(prover.precedes(each, anchor))));
    if (!isOrdered) return item;
    nearest = node;
  }
  return undefined;
}

/**
 * @param {import('./prover').Prover} prover says what has a fixed order
 * @param {Search} search
 * @returns {Found | undefined} nothing if there is no rival
 */
function findRival(prover, search) {
  const { source } = prover.graph;
  if (search.anchor.step.kind === 'script') return undefined;
  if (!source.hasFacts) return { blindness: 'version' };
  if (source.lossBetween(source.steps.get(search.since ?? 0)?.start ?? 0))
    return { blindness: 'dropped' };
  const rival =
    unorderedActivity(prover, search, -1) ??
    unfinishedRival(prover, search) ??
    unorderedActivity(prover, search, 1) ??
    silentListener(prover, search);
  return rival && { rival };
}

/**
 * Any code that ran before a turn of a loop, other than the loop's own, may have put an item in.
 * @param {import('./prover').Prover} prover
 * @param {Node} turn
 * @param {(node: Node) => boolean} isInLoop
 * @returns {Found | undefined} nothing if all that code has one order
 */
function rivalProducer(prover, turn, isInLoop) {
  const { graph } = prover;
  if (graph.source.lossBetween(0, turn.step.start)) return { blindness: 'dropped' };
  /** @type {Node | undefined} */
  let next;
  for (const item of graph.source.activityFrom(turn.step.id, -1)) {
    prover.budget.spend();
    const node = nodeOf(graph, item);
    if (node === undefined || !concerns(item, turn.owner) || isInLoop(node)) continue;
    if (next && next.step.id !== node.step.id && !prover.precedes(node, next))
      return { rival: item };
    next = node;
  }
  return undefined;
}

module.exports = { findRival, rivalProducer, rivalTimer, unfinishedRival };
