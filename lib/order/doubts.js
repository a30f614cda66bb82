'use strict';
// Decides whether a link is there by chance. For each sign of that, the table says what would rule
// out that its node comes sooner than the link says, and what that it comes later.

const { countWhile } = require('../bisect');
const { SINGLE_SOURCE, emitsOf, eventOf, peerOf, sortOf } = require('./contracts');
const { causesOf } = require('./nodes');
const { isInExecutor } = require('./promises');
const { Prover } = require('./prover');
const { findRival, rivalProducer, rivalTimer, unfinishedRival } = require('./rivals');

/**
 * @typedef {import('./types').Node} Node
 * @typedef {import('./types').Doubt} Doubt
 * @typedef {import('./types').Side} Side
 * @typedef {import('./rivals').Found} Found
 * @typedef {(doubt: Doubt, inquiry: Inquiry) => Found | undefined} Test nothing if the link is sure
 *
 * @typedef {object} Inquiry
 * @property {Prover} prover takes the other links as they were in this run
 * @property {Node} [earlier] what the proof wants to come first
 * @property {(search: import('./rivals').Search, key?: string) => Found | undefined} rivalOf
 */

/** @type {Test} */
const sure = () => undefined;

/** @type {Test} */
const unsure = () => ({});

/**
 * The link's step has no rival. For a link that might come sooner, it is also enough that the
 * earlier node has none: everything after it in this run is then after it in every run.
 * @param {Doubt} doubt
 * @param {Inquiry} inquiry
 * @param {Partial<import('./rivals').Search>} [narrowing]
 * @param {string} [key] tells the narrowing from others
 */
function alone({ at }, { prover, earlier, rivalOf }, narrowing = {}, key = '') {
  const owner = at.owner || earlier?.owner || 0;
  /** @param {Node} node */
  const rivalAt = (node) =>
    rivalOf({ anchor: prover.graph.step(node.step.id) ?? node, owner, ...narrowing }, key);
  return earlier && rivalAt(earlier) === undefined ? undefined : rivalAt(at);
}

/**
 * Nothing has gone on side by side so far, not even work that was over by then.
 * @type {Test}
 */
const inOneLine = (doubt, inquiry) =>
  alone(doubt, { ...inquiry, earlier: undefined }, { isOneLine: true }, 'one line');

/** @type {Test} */
const producersInOrder = ({ at, isInLoop = () => false }, { prover }) =>
  rivalProducer(prover, at, isInLoop);

/** @type {Test} */
function inFixedOrder({ unless = [] }, { prover }) {
  const pair = unless.find(([a, b]) => !prover.precedes(a, b, 'deferred'));
  return (
    pair && {
      rival: pair.find((node) => node.step.id !== unless[0][0].step.id)?.step ?? pair[0].step,
    }
  );
}

/** @type {Test} */
function noOtherEmit({ at }, { prover, earlier }) {
  const { graph } = prover;
  if (at.fact === undefined || at.step.kind === 'script') return undefined;
  if (graph.source.lossBetween(0)) return { blindness: 'dropped' };
  const { object, order, fn } = at.fact;
  const all = graph.facts.about('subscribed', object);
  // One function may listen for several events.
  const events = new Set([at.fact, ...all.filter((each) => each.fn === fn)].map(eventOf));
  const subscriptions = all.filter((each) => each.order < order && events.has(eventOf(each)));
  prover.budget.spend(events.size + all.length / 50);
  /**
   * An earlier emit must also stay ahead of the next listener, or that one would hear it.
   * @param {Node} other
   */
  function staysBefore(other) {
    const next =
      subscriptions[countWhile(subscriptions.length, (i) => subscriptions[i].order < other.order)];
    const act = next && graph.ofFact(next, 'none');
    return prover.precedes(other, at) && (act === undefined || prover.precedes(other, act));
  }
  const rival =
    emitsOf(graph, object, [...events]).find((emit) => {
      prover.budget.spend();
      if (emit.order === order) return false;
      const other = graph.ofFact(emit);
      if (other === undefined) return true;
      const isOrdered = emit.order < order ? staysBefore(other) : prover.precedes(at, other);
      return !isOrdered && !(earlier && prover.precedes(earlier, other));
    }) ?? unfinishedRival(prover, { anchor: at, owner: at.owner }, false);
  return rival && { rival };
}

/**
 * Whether a node stems from something that a promise's executor handed on.
 * @param {Prover} prover
 * @param {number} promise
 * @param {number} maker
 */
function reachOf({ graph, budget }, promise, maker) {
  /** @type {Set<number | string>} */
  const outside = new Set();
  /** @type {Set<number | string>} */
  const inside = new Set();
  /** @param {Node} start */
  return (start) => {
    const seen = new Set([start.key]);
    const waiting = [start];
    for (let node = waiting.pop(); node !== undefined; node = waiting.pop()) {
      budget.spend();
      const links = causesOf(node, 'subscription', 'continues');
      if (
        inside.has(node.key) ||
        [node.fact, ...links].some((each) => isInExecutor(graph, each?.executor, promise))
      )
        return Boolean(inside.add(start.key));
      for (const from of links.flatMap((link) => link.from)) {
        if (from.step.id < maker || seen.has(from.key) || outside.has(from.key)) continue;
        seen.add(from.key);
        waiting.push(from);
      }
    }
    for (const key of seen) outside.add(key);
    return false;
  };
}

/**
 * Only one piece of work can call the resolver, or all that can have a fixed order.
 * @type {Test}
 */
function oneResolver(doubt, inquiry) {
  const { prover } = inquiry;
  const { graph } = prover;
  const { object: promise = 0, other: maker = 0 } = doubt.at.fact ?? {};
  const anyRival = () => alone(doubt, inquiry, { since: maker }, `since ${maker}`);
  if (graph.facts.about('stored', promise).length > 0) return anyRival();
  const isShared =
    graph.facts.about('shared', promise).length > 0 || graph.step(maker) === undefined;
  if (!isShared && isInExecutor(graph, doubt.at.step.executor, promise)) return undefined;
  const canReach = reachOf(prover, promise, maker);
  // If it was called from elsewhere it has been stored, and anyone may have it.
  return canReach(doubt.at)
    ? alone(doubt, inquiry, { since: maker, canReach }, `${promise}`)
    : anyRival();
}

/**
 * No later write to the socket might have been first, and no deadline might have made one.
 * @type {Test}
 */
function sendsFirst({ at }, { prover }) {
  const { graph } = prover;
  const anchor = graph.step(at.step.id) ?? at;
  const sent = graph.facts.about('sent', at.fact?.object ?? 0);
  const later = sent[countWhile(sent.length, (index) => sent[index].id <= anchor.step.id)];
  const next = later && graph.ofFact(later);
  if (next && !prover.precedes(anchor, next)) return { rival: next.step };
  const search = { anchor, owner: at.owner };
  const rival = unfinishedRival(prover, search) ?? rivalTimer(prover, search);
  return rival && { rival };
}

/**
 * The order of arrival is taken as given, unless this thread has had a hand in it.
 * @type {Test}
 */
function inOrderOfArrival({ at }, inquiry) {
  const { graph, budget } = inquiry.prover;
  const earlier = at.links().follows.find(({ type }) => type === 'in-order')?.from[0];
  if (graph.source.lossBetween(0, at.step.start)) return { blindness: 'dropped' };
  let asked = 0;
  let isFromHere = false;
  for (const fact of graph.facts.all('sent')) {
    budget.spend();
    if (fact.order > at.order) continue;
    if (peerOf(graph, fact.object) !== undefined) isFromHere = true;
    // Whoever has two questions may answer the second first.
    else if (++asked > 1) return { rival: fact };
  }
  if (!isFromHere && at.fact && SINGLE_SOURCE.has(sortOf(at.fact))) return undefined;
  return earlier ? inOneLine({ kind: 'replies', at: earlier }, inquiry) : {};
}

/**
 * `mayWait` marks code that might have held its work back for the other point, had that been slower.
 * @type {Record<Doubt['kind'], Record<Side, Test> & { mayWait?: true }>}
 */
const DOUBTS = {
  library: { early: alone, late: alone, mayWait: true },
  unseen: { early: alone, late: alone },
  // Node's state also depends on the kernel's, so what it did at once it may always do later.
  node: { early: alone, late: unsure, mayWait: true },
  unrecorded: { early: alone, late: unsure, mayWait: true },
  delivery: { early: sure, late: unsure },
  emitter: { early: noOtherEmit, late: sure, mayWait: true },
  listener: { early: inFixedOrder, late: inFixedOrder },
  resolver: { early: oneResolver, late: oneResolver, mayWait: true },
  answered: { early: sure, late: alone },
  generator: { early: inFixedOrder, late: alone, mayWait: true },
  items: { early: producersInOrder, late: sure },
  borrowed: { early: inFixedOrder, late: inFixedOrder },
  lent: { early: inFixedOrder, late: sure },
  replies: { early: inOrderOfArrival, late: unsure },
  senders: { early: sendsFirst, late: sure },
  refreshed: { early: unsure, late: unsure },
  unsettled: { early: unsure, late: sure },
  unreferenced: { early: sure, late: unsure },
};

/**
 * The provers of one judgement.
 * @param {import('./graph').Graph} graph
 * @param {import('./budget').Budget} budget
 */
function proversOf(graph, budget) {
  /** Takes every link as it was in this run. */
  const trusting = new Prover(graph, () => true, budget);
  // To be sure that something cannot come later, what Node did at once cannot be counted on.
  const wary = new Prover(
    graph,
    ({ kind }, side) => kind === 'unreferenced' || side === 'early' || DOUBTS[kind].late !== unsure,
    budget,
  );
  /** @type {Map<string, Found | undefined>} */
  const searched = new Map();
  /** @type {import('./types').Chance[]} */
  const chances = [];

  /**
   * @param {Doubt} doubt
   * @param {Side} side
   * @param {Node} earlier
   */
  function chanceOf(doubt, side, earlier) {
    const prover = side === 'early' ? trusting : wary;
    /** @type {Inquiry['rivalOf']} */
    function rivalOf(search, narrowing) {
      const key = `${side} ${search.anchor.key} ${search.owner} ${narrowing}`;
      return searched.getOrInsertComputed(key, () => findRival(prover, search));
    }
    const isAhead = side === 'early' && earlier.step.id <= doubt.at.step.id;
    const found = DOUBTS[doubt.kind][side](doubt, {
      prover,
      rivalOf,
      earlier: isAhead ? earlier : undefined,
    });
    return found && { doubt, ...found };
  }

  /** @type {import('./prover').Trust} */
  function isSure(doubt, side, earlier) {
    const chance = chanceOf(doubt, side, earlier);
    if (chance) chances.push(chance);
    return chance === undefined;
  }

  return { trusting, strict: new Prover(graph, isSure, budget), chanceOf, chances };
}

module.exports = { DOUBTS, proversOf };
