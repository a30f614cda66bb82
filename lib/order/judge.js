'use strict';
// The one place that decides whether an order is guaranteed, a race, or unknown.

const { Flag } = require('../runtime/native');
const { Trait, is } = require('../trace/kinds');
const { Ledger } = require('../trace/ledger');
const { Budget } = require('./budget');
const { chainsOf } = require('./chains');
const { proversOf } = require('./doubts');
const { Graph } = require('./graph');
const { racersOf } = require('./racers');
const { doubtOfTurns } = require('./turns');

/**
 * @typedef {import('./types').Judgement} Judgement
 * @typedef {import('./types').Node} Node
 * @typedef {import('../trace/row').Row} Row
 */

// Some 0.3 s of work. A long line of plain links counts as one.
const VISITS = 30_000;

/** @type {WeakMap<object, Graph>} */
const graphs = new WeakMap();

/** @param {import('../trace/image').TraceImage} image */
const graphOf = (image) =>
  graphs.getOrInsertComputed(image, () => new Graph(new Ledger(image.context)));

/**
 * @param {import('./types').Reason} reason
 * @returns {Judgement}
 */
const unknown = (reason) => ({ verdict: 'unknown', reason });

/**
 * The chance that says most: one with a rival, and one that is not merely Node's.
 * @param {import('./types').Chance[]} chances
 */
function mostTelling(chances) {
  /** @param {import('./types').Chance} chance */
  const rank = ({ doubt, rival }) =>
    Number(doubt.kind !== 'node' && doubt.kind !== 'delivery') * 2 + Number(rival !== undefined);
  return chances.reduce((best, chance) => (rank(chance) > rank(best) ? chance : best));
}

/**
 * @param {Graph} graph
 * @param {Node} a
 * @param {Node} b
 * @param {import('./types').Chain[]} chains
 * @param {Budget} budget
 * @returns {Judgement}
 */
function decide(graph, a, b, chains, budget) {
  const provers = proversOf(graph, budget);
  const rule = provers.strict.precedes(a, b);
  if (rule) {
    const doubt = doubtOfTurns(graph, a, b);
    const chance = doubt && provers.chanceOf(doubt, 'early', a);
    return chance ? unknown({ kind: 'chance', ...chance }) : { verdict: 'guaranteed', rule };
  }
  // The order follows from this run's links, so one of those is there by chance.
  if (provers.chances.length > 0 && provers.trusting.precedes(a, b))
    return unknown({ kind: 'chance', ...mostTelling(provers.chances) });

  const [older, newer] = chains.map(({ origin }) => origin).sort((x, y) => x.id - y.id);
  // An accepted socket has no cause in JavaScript, and is I/O all the same.
  if (older.id !== newer.id && (newer.cause !== 0 || !is(newer, Trait.IO)))
    return unknown({ kind: 'no-cause', step: newer });
  const { racers, reason } = racersOf(provers, a, b);
  return racers ? { verdict: 'race', racers } : { verdict: 'unknown', reason };
}

/**
 * @param {Graph} graph
 * @param {Row} first a mark, a callback or a task
 * @param {Row} second one that ran after it
 * @param {number} [visits] how many nodes to look at before giving up
 * @returns {Judgement}
 */
function judge(graph, first, second, visits = VISITS) {
  const { source } = graph;
  graph.forgetIfLarge();
  if ((first.flags | second.flags) & Flag.PRIVATE_QUEUE) return unknown({ kind: 'private-queue' });
  const [a, b] = [graph.ofRow(first), graph.ofRow(second)];
  const isScript = a !== undefined && a.step.kind === 'script' && a.step.id === b?.step.id;
  if (source.detail === 'drains' && !isScript) return unknown({ kind: 'detail' });
  if (a === undefined || b === undefined) return unknown({ kind: 'missing' });

  const steps = [a.step, b.step];
  const path = { steps, chains: chainsOf(source.steps, steps) };
  if (a.step.id !== b.step.id) {
    const from = Math.min(Math.max(...path.chains.map(({ origin }) => origin.start)), a.step.start);
    const loss = source.lossBetween(from, second.start);
    if (loss) return { ...unknown({ kind: 'dropped', row: loss }), path };
    const abort = source.abortBetween(from, second.start);
    if (abort) return { ...unknown({ kind: 'aborted', row: abort }), path };
  }
  const budget = new Budget(visits, source.steps);
  const judgement = budget.attempt(() => decide(graph, a, b, path.chains, budget));
  return { ...(judgement ?? unknown({ kind: 'too-long' })), path };
}

module.exports = { graphOf, judge };
