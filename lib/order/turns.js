'use strict';
// A loop over a stream runs its turns in order, but which item each turn gets is up to whoever fills
// the stream. So two points in different turns keep their order only if the items keep theirs.

const { SINGLE_SOURCE, eventOf, sortOf } = require('./contracts');
const { causesOf, runsUsersFunction } = require('./nodes');

/**
 * @typedef {import('./graph').Graph} Graph
 * @typedef {import('./types').Node} Node
 */

const LINKS_FOLLOWED = 64;

/**
 * What tells the loop apart, if the step resumes with one of a series of items: from an iterator of
 * Node's or a dependency's, from an emitter or a stored resolver, or from whichever input of a race is first.
 * @param {Graph} graph
 * @param {Node} node
 */
function seriesOf(graph, { order, step }) {
  if (order !== -1 || step.subscriber === 0) return undefined;
  const settler = graph.step(step.settler)?.step;
  if (step.promise === 0) return settler?.kind === 'race' ? step.site : undefined;
  const [item] = graph.facts.about('iterated', step.promise);
  if (item) return !item.other || !(settler && runsUsersFunction(settler)) ? step.site : undefined;
  if (graph.facts.about('stored', step.promise).length > 0) return step.site;
  const emit = graph.facts.opening(graph.facts.about('resolved', step.promise)[0]?.scope ?? 0);
  return emit?.relation === 'emitted' && sortOf(emit) === 'plain'
    ? `${emit.object} ${eventOf(emit)}`
    : undefined;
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
    const { fact } = node;
    if (fact?.relation === 'repeated') message ??= node;
    const pulls =
      fact?.relation === 'emitted' &&
      eventOf(fact) === 'readable' &&
      !SINGLE_SOURCE.has(sortOf(fact));
    const loop = pulls ? fact.object : seriesOf(graph, node);
    if (loop !== undefined && !turns.has(loop)) turns.set(loop, pulls ? (message ?? node) : node);
    if (reached.size > LINKS_FOLLOWED) continue;
    for (const { from } of causesOf(node)) reached.set(from[0].key, from[0]);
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
      return { kind: 'items', at: turn, isInLoop: (node) => turnsOf(graph, node).has(loop) };
  return undefined;
}

module.exports = { doubtOfTurns };
