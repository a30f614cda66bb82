'use strict';
// Finds the two callbacks whose timing decided an order that nothing fixes.

const { Flag } = require('../runtime/native');
const { Trait, is } = require('../trace/kinds');
const { peerOf } = require('./contracts');
const { DOUBTS } = require('./doubts');
const { causesOf } = require('./nodes');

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
    for (const from of causesOf(node, 'any-of', 'connection').flatMap((link) => link.from)) {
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
 * The first of these callbacks that may be the answer to what `a` did, or led to.
 * @param {import('./graph').Graph} graph
 * @param {Node} a
 * @param {Node[]} callbacks
 */
function answerAmong(graph, a, callbacks) {
  /** @param {string[]} relations */
  function firstFromA(...relations) {
    let first = Number.POSITIVE_INFINITY;
    for (const relation of relations)
      for (const { id } of graph.facts.all(relation)) if (id >= a.step.id && id < first) first = id;
    return first;
  }
  const [resuming, sending] = [firstFromA('resumed'), firstFromA('sent', 'closed', 'dialled')];
  return callbacks.find(({ step }) => {
    if (step.id < a.step.id || is(step, Trait.SCHEDULED | Trait.POOL)) return false;
    if (!FROM_OUTSIDE.has(step.kind) || !graph.source.hasFacts || resuming < step.id) return true;
    // What the other end sends is in the graph, if that is in this thread.
    return sending < step.id && !(graph.hasScopes && peerOf(graph, step.ticket) !== undefined);
  });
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
  const answer = answerAmong(trusting.graph, a, callbacksAmong(ofB));
  if (answer) return { reason: { kind: 'outside', step: answer.step } };
  // Code with state of its own may have held `b` back, had `a` been slower.
  for (const node of ofB.filter(({ step }) => step.id >= a.step.id)) {
    for (const doubt of causesOf(node).flatMap((link) => link.doubts ?? [])) {
      const chance = DOUBTS[doubt.kind].mayWait && chanceOf(doubt, 'early', a);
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
