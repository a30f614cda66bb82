'use strict';
// What Node promises about its streams, children, workers and connections, as links of the graph.
// Each entry names the place in Node's lib/ that keeps the promise.

const { countWhile } = require('../bisect');
const { EMITTERS } = require('../trace/facts');
const { Trait, is } = require('../trace/kinds');

/**
 * @typedef {import('./graph').Graph} Graph
 * @typedef {import('./types').Node} Node
 * @typedef {import('./types').Link} Link
 * @typedef {import('./types').Doubt} Doubt
 * @typedef {import('../trace/facts').Fact} Fact
 * @typedef {(graph: Graph, node: Node, fact: Fact) => Link[]} Contract
 */

// internal/streams/readable and destroy: no data after the end, and nothing after `close`.
const STREAM = {
  end: ['data'],
  close: ['data', 'end', 'finish', 'error', 'response'],
  response: ['socket'],
};
// internal/fs/streams and net: reading and writing wait until the file is open or the socket connected.
const OPENING = ['open', 'connect', 'ready'];

/** @type {Record<string, Record<string, string[] | undefined>>} For each event, those that come before it. */
const LIVES = {
  plain: {},
  stream: STREAM,
  transform: STREAM,
  endpoint: {
    ready: ['open', 'connect'],
    data: OPENING,
    end: [...OPENING, ...STREAM.end],
    finish: OPENING,
    close: [...OPENING, ...STREAM.close],
  },
  server: { connection: ['listening'], request: ['listening'], close: ['listening', 'connection'] },
  // internal/child_process, `maybeClose`: it counts the exit and each pipe.
  child: { exit: ['spawn'], close: ['spawn', 'exit'] },
  // internal/worker, `kOnExit`: it drains both ports first.
  worker: { exit: ['online', 'message', 'error'] },
};

// These come many times, so which of them a listener gets depends on when it was added.
const REPEATED = new Set(['data', 'readable', 'message', 'connection', 'request', 'drain']);
// Each of these has one source. Several may write to another stream.
const SINGLE_SOURCE = new Set(['endpoint', 'child', 'worker']);

/** @param {Fact} fact */
const eventOf = (fact) => fact.site?.name ?? '';

/** @type {WeakMap<Fact[], Map<string, Fact[]>>} */
const byEvent = new WeakMap();

/**
 * @param {Fact[]} facts about one emitter, which may be many
 * @param {string} event
 */
function withEvent(facts, event) {
  const lists = byEvent.get(facts) ?? new Map();
  /** @type {Fact[]} */
  const list = lists.get(event) ?? facts.filter((fact) => eventOf(fact) === event);
  if (facts.length > 0) byEvent.set(facts, lists.set(event, list));
  return list;
}

/**
 * Those before a point, from the latest that begins afresh. None if that one is not in the trace.
 * @param {Fact[]} facts
 * @param {(fact: Fact) => boolean} isBefore
 * @param {(fact: Fact) => boolean} beginsAfresh
 */
function latestSpell(facts, isBefore, beginsAfresh) {
  const end = countWhile(facts.length, (index) => isBefore(facts[index]));
  let first = end - 1;
  while (first >= 0 && !beginsAfresh(facts[first])) first--;
  return first === -1 ? [] : facts.slice(first, end);
}

/** @param {Fact} emit */
const sortOf = (emit) => EMITTERS[emit.other] ?? 'plain';

/**
 * @param {Graph} graph
 * @param {number} emitter
 * @param {string[]} events
 */
function emitsOf(graph, emitter, events) {
  const all = graph.facts.about('emitted', emitter);
  return events.length === 1
    ? withEvent(all, events[0])
    : events.flatMap((event) => withEvent(all, event));
}

/**
 * A link from each of these scopes that came before the node.
 * @param {Graph} graph
 * @param {Link['type']} type
 * @param {Fact[]} facts
 * @param {Node} node
 * @returns {Link[]}
 */
const afterEach = (graph, type, facts, { step, order }) =>
  facts.flatMap((fact) => {
    const from = fact.id < step.id || fact.order < order ? graph.ofFact(fact) : undefined;
    return from ? [{ type, from: [from], isSync: true }] : [];
  });

/**
 * One link from whichever of these acts is first.
 * @param {Link['type']} type
 * @param {(Node | undefined)[]} acts
 * @param {boolean} [isSync]
 * @returns {Link[]}
 */
function afterAny(type, acts, isSync) {
  const from = acts.filter((act) => act !== undefined);
  return from.length > 0 && from.length === acts.length ? [{ type, from, isSync }] : [];
}

/**
 * The subscriptions of the listeners that an emit may have run, unless one is older than the trace.
 * @param {Graph} graph
 * @param {Fact} emit
 */
function subscriptionsOf(graph, emit) {
  // Past a limit, events are recorded without their names.
  if (eventOf(emit) === '') return [];
  const all = withEvent(graph.facts.about('subscribed', emit.object), eventOf(emit));
  const current = latestSpell(
    all,
    ({ order }) => order < emit.order,
    ({ other: hadListeners }) => !hadListeners,
  );
  // Node adds a listener of the user's in the very call that hands it over.
  /** @param {Fact} fact */
  const viaOf = (fact) => (fact.via === 'node' && fact.fn?.origin === 'user' ? 'none' : fact.via);
  return current.map((fact) => graph.ofFact(fact, viaOf(fact)));
}

/** @type {Contract} */
function afterSubscription(graph, _node, emit) {
  const acts = subscriptionsOf(graph, emit);
  const executor = acts.find((act) => act?.fact?.executor)?.fact?.executor;
  return afterAny('subscription', acts, true).map((link) => ({ ...link, executor }));
}

/** @type {Contract} */
function afterEarlierEvents(graph, node, emit) {
  const sort = sortOf(emit);
  const events = Object.hasOwn(LIVES[sort], eventOf(emit)) ? LIVES[sort][eventOf(emit)] : undefined;
  const type = sort === 'child' || sort === 'worker' ? sort : 'life';
  return events ? afterEach(graph, type, emitsOf(graph, emit.object, events), node) : [];
}

/** @type {Contract} */
function afterPipesOfChild(graph, node, emit) {
  if (sortOf(emit) !== 'child' || eventOf(emit) !== 'close') return [];
  const pipes = graph.facts.about('pipeOf', emit.object);
  return afterEach(
    graph,
    'child',
    pipes.flatMap(({ other }) => emitsOf(graph, other, ['data', 'end'])),
    node,
  );
}

/**
 * internal/streams/writable, `finishMaybe`, and transform, `final`.
 * @type {Contract}
 */
function afterEnding(graph, _node, emit) {
  const event = eventOf(emit);
  if (event !== 'finish' && !(event === 'end' && sortOf(emit) === 'transform')) return [];
  const calls = graph.facts.about('ended', emit.object);
  if (!calls.some(({ order }) => order < emit.order)) return [];
  // A pipe ends its destination in the listener of its source's end.
  /** @param {Fact} call */
  function actOf(call) {
    const around = graph.facts.opening(call.scope);
    const isPiped = call.via === 'node' && around !== undefined && eventOf(around) === 'end';
    return graph.ofFact(call, isPiped ? 'none' : call.via);
  }
  return afterAny('finish', calls.map(actOf), true);
}

/** @type {Contract} */
function afterWrites(graph, node, emit) {
  const writes = eventOf(emit) === 'finish' ? graph.facts.about('calledBack', emit.object) : [];
  return afterEach(graph, 'finish', writes, node);
}

/** @param {Fact} scope */
function isDelivery(scope) {
  const event = eventOf(scope);
  if (sortOf(scope) !== 'plain') return event === 'data' || event === 'message';
  // A line of readline's, or a call of a stream's `_write` or of a port's listener.
  return scope.via === 'node' && (event === 'line' || scope.relation === 'relayed');
}

/**
 * A stream or a port delivers in the order of arrival.
 * @type {Contract}
 */
function afterEarlierDelivery(graph, node, emit) {
  if (!isDelivery(emit)) return [];
  const fact = graph.facts.before(emit, (earlier) => earlier.site === emit.site);
  const earlier = fact && graph.ofFact(fact);
  const [first, second] = [graph.step(fact?.id ?? 0), graph.step(emit.id)];
  if (!earlier || !first || !second) return [];
  const isOneSource =
    SINGLE_SOURCE.has(sortOf(emit)) ||
    first.key === second.key ||
    (first.step.ticket !== 0 && first.step.ticket === second.step.ticket);
  return [
    {
      type: 'in-order',
      from: [earlier],
      isSync: true,
      provided: isOneSource ? [] : [[first, second]],
      doubts: [{ kind: 'replies', at: node }],
    },
  ];
}

/**
 * internal/streams/writable, `writeOrBuffer` and `onwrite`.
 * @type {Contract}
 */
function afterWriting(graph, _node, callBack) {
  /** @param {Fact | undefined} fact */
  function writeOf(fact) {
    const write = fact && graph.facts.about('wrote', fact.other, 'other')[0];
    return write && graph.ofFact(write);
  }
  const before = graph.facts.before(callBack, () => true);
  const [first, second] = [writeOf(before), writeOf(callBack)];
  const earlier = before && graph.ofFact(before);
  if (second === undefined) return [];
  /** @type {Link[]} */
  const links = [
    { type: 'subscription', from: [second], isSync: true, executor: second.fact?.executor },
  ];
  if (first && earlier && first.order < second.order)
    links.push({ type: 'writes', from: [earlier], isSync: true, provided: [[first, second]] });
  return links;
}

/** @type {Record<string, Contract[] | undefined>} */
const OF_SCOPES = {
  emitted: [
    afterSubscription,
    afterEarlierEvents,
    afterPipesOfChild,
    afterEnding,
    afterWrites,
    afterEarlierDelivery,
  ],
  calledBack: [afterWriting],
  relayed: [afterEarlierDelivery],
};

/** @type {Contract} */
const contractsOfScope = (graph, node, fact) =>
  OF_SCOPES[fact.relation]?.flatMap((contract) => contract(graph, node, fact)) ?? [];

/**
 * Whether Node delivered the event straight from the I/O that brought it.
 * @param {Node} scope
 */
const isPrompt = ({ fact, step }) =>
  fact?.relation === 'emitted' &&
  fact.scope === 0 &&
  sortOf(fact) !== 'plain' &&
  is(step, Trait.IO) &&
  step.kind !== 'write' &&
  step.kind !== 'shutdown';

/**
 * Why a scope might have run in another step than it did.
 * @param {Graph} graph
 * @param {Node} at
 * @param {Fact} fact
 * @returns {Doubt[]}
 */
function doubtsOfScope(graph, at, fact) {
  if (fact.relation === 'repeated') return [{ kind: 'delivery', at }];
  const doubts = isPrompt(at) ? [] : graph.doubtsOfAct(at, fact.via);
  if (fact.relation !== 'emitted') return doubts;

  const isPlain = sortOf(fact) === 'plain';
  if (isPrompt(at)) doubts.push({ kind: 'delivery', at });
  if (isPlain) doubts.push({ kind: 'emitter', at });
  if (isPlain || (isPrompt(at) && REPEATED.has(eventOf(fact)))) {
    const subscriptions = subscriptionsOf(graph, fact).filter((act) => act !== undefined);
    const around = graph.container(fact.id, fact.scope) ?? at;
    const earlier = subscriptions.filter(({ step }) => step.id !== fact.id);
    if (earlier.length > 0)
      doubts.push({ kind: 'listener', at, unless: earlier.map((act) => [act, around]) });
  }
  return doubts;
}

/**
 * A trace does not tell an emit's listeners apart. They keep their order if they are always added in
 * it, and no other emit may use one up.
 * @param {Graph} graph
 * @param {Node} at
 * @param {Fact} fact
 * @returns {Doubt[]}
 */
function doubtsInsideScope(graph, at, fact) {
  const acts =
    fact.relation === 'emitted'
      ? subscriptionsOf(graph, fact).filter((act) => act !== undefined)
      : [];
  if (acts.length < 2) return [];
  /** @type {Doubt} */
  const doubt = { kind: 'listener', at, unless: acts.slice(1).map((act, i) => [acts[i], act]) };
  return sortOf(fact) === 'plain' ? [doubt, { kind: 'emitter', at }] : [doubt];
}

/**
 * internal/streams/pipeline, `finishImpl`: it calls back when the last of its streams is done.
 * @param {Graph} graph
 * @param {Node} tick
 */
function afterPipeline(graph, tick) {
  let stream = graph.facts.opening(tick.step.scope)?.object ?? 0;
  const passed = new Set();
  /** @type {Fact[]} */
  let done = [];
  for (; stream !== 0 && !passed.has(stream); ) {
    passed.add(stream);
    done = [...done, ...emitsOf(graph, stream, ['finish'])];
    const [end] = emitsOf(graph, stream, ['end']);
    stream = (end && graph.facts.about('ended', end.opens, 'scope')[0]?.object) ?? 0;
  }
  return afterEach(graph, 'pipeline', done, tick);
}

/**
 * The other end of a socket, if it is in this thread.
 * @param {Graph} graph
 * @param {number} ticket
 */
function peerOf({ facts }, ticket) {
  const socket = facts.about('aliased', ticket)[0]?.other ?? ticket;
  return (
    facts.about('accepted', socket)[0]?.other || facts.about('accepted', socket, 'other')[0]?.object
  );
}

/**
 * A read comes after one of the writes that had not been read yet, and an accept after its dialling.
 * @param {Graph} graph
 * @param {Node} callback
 */
function afterOtherEnd(graph, { step }) {
  // Bytes that the user's own call sends at once are that call's.
  /** @param {Fact} fact */
  const actOf = (fact) =>
    graph.ofFact(fact, fact.site?.origin === 'user' && fact.via === 'node' ? 'none' : fact.via);
  if (step.kind === 'accept') {
    const [accepted] = graph.facts.about('accepted', step.id, 'id');
    return accepted
      ? afterAny('connection', graph.facts.about('dialled', accepted.other).map(actOf))
      : [];
  }
  const peer = peerOf(graph, step.ticket);
  const sent = peer === undefined ? [] : graph.facts.about('sent', peer);
  // Of several writes in one piece of code, the first is always first.
  const unread = latestSpell(
    sent,
    ({ id }) => id < step.id,
    ({ other: isAllRead }) => isAllRead === 1,
  ).filter(({ id, scope }, i, all) => id !== all[i - 1]?.id || scope !== all[i - 1].scope);
  const links = afterAny('connection', unread.map(actOf));
  for (const link of links) link.doubts = [{ kind: 'senders', at: link.from[0] }];
  return links;
}

/**
 * Node makes an accepted socket before any JavaScript runs, so its callbacks have no cause.
 * @param {Graph} graph
 * @param {Node} callback
 * @returns {Link[]}
 */
function afterAccepting(graph, { step }) {
  const from =
    step.cause === 0 && graph.step(graph.facts.about('accepted', step.ticket)[0]?.id ?? 0);
  return from && from.step.id < step.id ? [{ type: 'queued', from: [from] }] : [];
}

/**
 * @param {Graph} graph
 * @param {Node} node
 * @returns {Link[]}
 */
function contractsOfStep(graph, node) {
  const { kind, via } = node.step;
  if (kind === 'tick' && via === 'pipeline') return afterPipeline(graph, node);
  if (kind === 'close') return afterAccepting(graph, node);
  const receives = kind === 'read' || kind === 'http' || kind === 'accept';
  return receives ? [...afterAccepting(graph, node), ...afterOtherEnd(graph, node)] : [];
}

module.exports = {
  SINGLE_SOURCE,
  contractsOfScope,
  contractsOfStep,
  doubtsInsideScope,
  doubtsOfScope,
  emitsOf,
  eventOf,
  isPrompt,
  peerOf,
  sortOf,
};
