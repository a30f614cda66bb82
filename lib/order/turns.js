'use strict';
// A loop over a stream runs its turns in order, but which item each turn gets is up to whoever fills
// the stream. So two points in different turns keep their order only if the items keep theirs.

const { SINGLE_SOURCE, eventOf, sortOf } = require('./contracts');

/**
 * @typedef {import('./graph').Graph} Graph
 * @typedef {import('./types').Node} Node
 */

const LINKS_FOLLOWED = 64;

/**
 * Whether the step resumes with an item from an iterator of Node's or a dependency's.
 * @param {Graph} graph
 * @param {Node} node
 */
function takesItem(graph, { order, step }) {
  if (order !== -1 || step.promise === 0) return false;
  const [item] = graph.facts.about('iterated', step.promise);
  return (
    item !== undefined && (!item.other || graph.step(step.settler)?.step.fn?.origin !== 'user')
  );
}

/**
 * The loops that a node is in or has just come from, each with its latest turn.
 * @param {Graph} graph
 * @param {Node} start
 */
function turnsOf(graph, start) {
  /** @type {Map<unknown, Node>} */
  const turns = new Map();
  /** @type {Node | undefined} */
  let message;
  const reached = new Map([[start.key, start]]);
  for (const node of reached.values()) {
    const { fact, step } = node;
    if (fact?.relation === 'repeated') message ??= node;
    const pulls =
      fact?.relation === 'emitted' &&
      eventOf(fact) === 'readable' &&
      !SINGLE_SOURCE.has(sortOf(fact));
    const loop = pulls ? fact.object : takesItem(graph, node) ? step.site : undefined;
    if (loop !== undefined && !turns.has(loop)) turns.set(loop, pulls ? (message ?? node) : node);
    if (reached.size > LINKS_FOLLOWED) continue;
    const { home, waits } = node.links();
    for (const { from } of home ? [home, ...waits] : []) reached.set(from[0].key, from[0]);
  }
  return turns;
}

/**
 * @param {Graph} graph
 * @param {Node} a
 * @param {Node} b
 * @returns {import('./types').Doubt | undefined}
 */
function doubtOfTurns(graph, a, b) {
  const earlier = turnsOf(graph, a);
  if (earlier.size === 0) return undefined;
  for (const [loop, turn] of turnsOf(graph, b))
    if (earlier.has(loop) && earlier.get(loop)?.key !== turn.key)
      return { kind: 'items', at: turn };
  return undefined;
}

module.exports = { doubtOfTurns };
