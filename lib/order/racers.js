'use strict';
// Finds the two callbacks whose timing decided an order that nothing fixes.

const { Flag } = require('../runtime/native');
const { Trait, is } = require('../trace/kinds');
const { peerOf } = require('./contracts');

/**
 * @typedef {import('./types').Node} Node
 * @typedef {import('../trace/steps').Step} Step
 * @typedef {ReturnType<typeof import('./doubts').proversOf>} Provers
 */

const NODES_SEARCHED = 400;
// What arrives at these is not brought about by the thread, unless it has sent something.
const FROM_OUTSIDE = new Set(['read', 'http', 'accept', 'connect', 'process']);

/** @param {Step} step */
const looseness = (step) => (is(step, Trait.IO) ? 3 : is(step, Trait.TIMER) ? 2 : 1);

/**
 * The ancestors of a node that need not come before another, latest first along each line.
 * @param {Provers} provers
 * @param {Node} start
 * @param {Node} other
 */
function ownAncestors({ trusting }, start, other) {
  const found = new Map([[start.key, start]]);
  for (const node of found.values()) {
    if (found.size > NODES_SEARCHED) break;
    const { home, waits, follows } = node.links();
    const links = [
      ...(home ? [home] : []),
      ...waits,
      ...follows.filter(({ type }) => type === 'any-of' || type === 'connection'),
    ];
    for (const from of links.flatMap((link) => link.from)) {
      const far = trusting.graph.leap(from, from.step.id > other.step.id ? other.step.id : 0);
      if (!found.has(far.key) && !trusting.precedes(far, other)) found.set(far.key, far);
    }
  }
  return [...found.values()];
}

/** @param {Node[]} nodes */
const callbacksAmong = (nodes) =>
  nodes
    .filter(({ order, step }) => order === -1 && is(step, Trait.SCHEDULED | Trait.IO))
    .sort((a, b) => looseness(b.step) - looseness(a.step));

/**
 * Whether what `a` did, or led to, may be what the callback answers.
 * @param {import('./graph').Graph} graph
 * @param {Node} a
 * @param {Step} callback
 */
function mayAnswer(graph, a, callback) {
  if (callback.id < a.step.id || is(callback, Trait.SCHEDULED | Trait.POOL)) return false;
  if (!FROM_OUTSIDE.has(callback.kind) || !graph.source.hasFacts) return true;
  if (graph.hasScopes && peerOf(graph, callback.ticket) !== undefined) return false;
  for (const relation of ['sent', 'closed', 'dialled'])
    for (const { id } of graph.facts.all(relation))
      if (id >= a.step.id && id < callback.id) return true;
  return false;
}

/**
 * @param {Provers} provers
 * @param {Node} a
 * @param {Node} b
 * @returns {Pick<import('./types').Judgement, 'racers' | 'reason'>}
 */
function racersOf(provers, a, b) {
  const { trusting, chanceOf } = provers;
  const [ofA, ofB] = [ownAncestors(provers, a, b), ownAncestors(provers, b, a)];
  const answer = callbacksAmong(ofB).find(({ step }) => mayAnswer(trusting.graph, a, step));
  if (answer) return { reason: { kind: 'outside', step: answer.step } };
  // Code with state of its own may have held `b` back, had `a` been slower.
  for (const node of ofB.filter(({ step }) => step.id >= a.step.id)) {
    const { home, waits } = node.links();
    for (const doubt of [home, ...waits].flatMap((link) => link?.doubts ?? [])) {
      const isHidden = ![
        'unseen',
        'refreshed',
        'unsettled',
        'lent',
        'borrowed',
        'listener',
      ].includes(doubt.kind);
      const chance = isHidden && chanceOf(doubt, 'early', a);
      if (chance) return { reason: { kind: 'chance', ...chance } };
    }
  }

  for (const first of callbacksAmong(ofA)) {
    for (const second of callbacksAmong(ofB)) {
      const isOneSource = first.step.ticket === second.step.ticket;
      if (isOneSource || trusting.precedes(first, second) || trusting.precedes(second, first))
        continue;
      // Whether check or timers come next depends on the callback that queued the two.
      const root =
        [first, second].every(({ step }) => is(step, Trait.SCHEDULED)) &&
        first.step.kind !== second.step.kind &&
        rootOfQueueing(provers, second);
      if (root && root.flags & Flag.PARTIAL && root.kind === 'unknown')
        return { reason: { kind: 'no-cause', step: root } };
      return { racers: [first.step, second.step] };
    }
  }
  return { reason: { kind: 'no-racers' } };
}

/**
 * @param {Provers} provers
 * @param {Node} work
 */
function rootOfQueueing({ trusting }, work) {
  const home = trusting.homeOf(work, 'early');
  return home && trusting.rootOf(home).step;
}

module.exports = { racersOf };
