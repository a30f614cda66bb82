'use strict';
// The links of a promise reaction. It is queued by whichever comes last: the subscription, or the
// settling of its promise.

const { runsUsersFunction } = require('./nodes');

/**
 * @typedef {import('./graph').Graph} Graph
 * @typedef {import('./types').Node} Node
 * @typedef {import('./types').Link} Link
 * @typedef {import('./types').Doubt} Doubt
 * @typedef {import('../trace/facts').Fact} Fact
 */

// The callers of a lock that are each checked. Past this, the link is in doubt.
const LONGEST_QUEUE = 256;

/**
 * The promise in whose executor something was done, and those whose executors lie around that.
 * @param {Graph} graph
 * @param {number | undefined} executor
 * @param {number} promise
 */
function isInExecutor(graph, executor, promise) {
  let inner = executor ?? 0;
  while (inner > promise) {
    const outer = graph.facts.about('nested', inner)[0]?.other ?? 0;
    inner = outer < inner ? outer : 0;
  }
  return inner === promise;
}

/**
 * The moment at which one job of a Promise.all, race, any or allSettled settles its result.
 * @param {Graph} graph
 * @param {Node} job
 */
function resultOf(graph, job) {
  const { step } = job;
  const [own] = graph.facts.about('counted', step.id, 'id');
  return graph.node(
    { key: `${step.id} result`, step, order: Number.NaN, owner: step.owner },
    (at) => {
      const jobs = own
        ? graph.facts.about('counted', own.object).map(({ id }) => graph.step(id))
        : [];
      const others = jobs.flatMap((each) => (each && each.key !== job.key ? each : []));
      const isComplete =
        own !== undefined &&
        !jobs.includes(undefined) &&
        (!graph.hasScopes || own.other === jobs.length);
      if (step.kind === 'all') {
        return {
          home: {
            type: 'within',
            from: [job],
            doubts: isComplete ? [] : [{ kind: 'unrecorded', at }],
          },
          waits: others.map((other) => ({ type: 'all-of', from: [other] })),
        };
      }
      // Any input that settles it outright might have been first, and so might one that never settled.
      const rivals = others.filter((other) => other.step.kind === 'race');
      /** @type {Doubt[]} */
      const doubts = isComplete ? [] : [{ kind: 'unsettled', at }];
      return {
        home: {
          type: 'within',
          from: [job],
          doubts,
          provided: rivals.map((rival) => [job, rival]),
        },
        follows: rivals.length > 0 ? [{ type: 'any-of', from: [job, ...rivals], doubts }] : [],
      };
    },
  );
}

/**
 * @param {Graph} graph
 * @param {Fact} fact
 * @param {number} settler
 */
function resolutionOf(graph, fact, settler) {
  // A resolution with another promise is recorded by the job that follows from it.
  const place = fact.id === settler ? fact : { id: settler, scope: 0, owner: fact.owner };
  /** @param {Node} at @returns {Doubt[]} */
  function doubtsOf(at) {
    const isAtOnce =
      place === fact ? isInExecutor(graph, fact.executor, fact.object) : settler === fact.other;
    const isUsers = at.step.kind === 'script' || runsUsersFunction(at.step);
    const via = place === fact ? fact.via : isUsers ? 'none' : 'node';
    const maker = graph.facts.about('iterated', fact.object)[0]?.other && graph.step(fact.other);
    /** @type {Doubt} */
    const doubt = maker
      ? { kind: 'generator', at, unless: [[maker, at]] }
      : { kind: isAtOnce ? 'answered' : 'resolver', at };
    return [doubt, ...graph.doubtsOfAct(at, via)];
  }
  return graph.act(`resolves ${fact.order}`, place, doubtsOf, fact);
}

/**
 * @param {Graph} graph
 * @param {Node} reaction
 * @returns {Link | undefined}
 */
function settlingOf(graph, reaction) {
  const { id, promise, settler, kind } = reaction.step;
  const step = graph.step(settler);
  if (step === undefined) return undefined;
  /** @param {Fact} fact */
  const isIt = (fact) => fact.id === settler || (kind === 'adopt' && fact.id === id);
  /** @type {(from: Node | undefined, doubts?: Doubt[]) => Link | undefined} */
  const link = (from, doubts = []) => from && { type: 'settled', from: [from], doubts };

  if (promise !== 0) {
    const resolved = graph.facts.about('resolved', promise).find(isIt);
    if (resolved) return link(resolutionOf(graph, resolved, settler));
    const settled = graph.facts.about('settled', promise).find(isIt);
    return settled ? link(graph.ofFact(settled)) : link(step, [{ kind: 'unrecorded', at: step }]);
  }
  const isCombined = step.step.kind === 'all' || step.step.kind === 'race';
  const doubts = graph.hasScopes ? [] : graph.doubtsOfAct(step, 'none');
  return link(isCombined ? resultOf(graph, step) : step, doubts);
}

/**
 * Which promise a step finds in a shared place depends on who was there before it.
 * @param {Graph} graph
 * @param {Node} reaction
 * @returns {Doubt[]}
 */
function doubtsOfBorrower(graph, reaction) {
  const { id, subscriber, settler } = reaction.step;
  const [loan] = graph.facts.about('borrowed', id, 'id');
  const [lender, borrower] = [graph.step(loan?.other ?? 0), graph.step(subscriber)];
  if (loan && !(lender && borrower)) return [{ kind: 'unrecorded', at: reaction }];
  /** @type {[Node, Node][]} */
  const own = lender && borrower ? [[lender, borrower]] : [];
  // The first caller of a lock finds it free, but only because all the others came after it.
  const queue = settler < subscriber ? [...graph.borrowersOf(subscriber)] : [];
  for (const [first, next] of queue) {
    if (queue.length > LONGEST_QUEUE) return [{ kind: 'unrecorded', at: reaction }];
    for (const [, later] of graph.borrowersOf(next.step.id)) queue.push([first, later]);
  }
  const unless = own.concat(queue);
  return unless.length > 0 ? [{ kind: 'borrowed', at: reaction, unless }] : [];
}

/**
 * Whether the reaction might have been attached to another promise. Whoever resolves a promise by
 * hand chooses the one that it follows.
 * @param {Graph} graph
 * @param {Node} reaction
 * @param {Node} subscription
 */
function doubtsOfChoice(graph, reaction, subscription) {
  const { step } = subscription;
  const isByHand = reaction.step.kind === 'adopt' && step.kind === 'adopt' && step.promise !== 0;
  const ofResolver = isByHand && subscription.links().home?.from[0].links().home?.doubts;
  return [...doubtsOfBorrower(graph, reaction), ...(ofResolver || [])];
}

/**
 * @param {Graph} graph
 * @param {Node} reaction
 * @param {Node} subscription
 * @returns {Link[]}
 */
function earlierHandlerOf(graph, reaction, subscription) {
  const earlier = graph.step(graph.facts.about('followed', reaction.step.id, 'id')[0]?.other ?? 0);
  const first = earlier && graph.queueing(earlier, 'continues', earlier.step.subscriber)?.from[0];
  if (earlier === undefined || first === undefined) return [];
  const doubts = [
    ...doubtsOfChoice(graph, earlier, first),
    ...doubtsOfChoice(graph, reaction, subscription),
  ];
  return [{ type: 'one-promise', from: [earlier], provided: [[first, subscription]], doubts }];
}

/**
 * @param {Graph} graph
 * @param {Node} reaction
 * @returns {Partial<import('./types').Links>}
 */
function linksOfReaction(graph, reaction) {
  const { cause, subscriber, settler, promise } = reaction.step;
  const continues = graph.queueing(reaction, 'continues', subscriber);
  // As in `await 1`: the promise came with the subscription, from wherever in its step that was.
  if (continues && settler === subscriber && promise === 0) return { home: continues };
  const settled = settlingOf(graph, reaction);
  if (continues === undefined) {
    settled?.doubts?.push({ kind: 'unrecorded', at: reaction });
    return { home: settled };
  }
  // The job that makes a promise follow another has no subscriber of its own.
  if (settled?.from[0].fact?.id === reaction.step.id) return { home: settled };
  // Nothing says when a promise from before the recording might have been settled instead.
  if (settled === undefined) return { follows: [continues] };

  settled.doubts?.push(...doubtsOfChoice(graph, reaction, continues.from[0]));
  const follows = earlierHandlerOf(graph, reaction, continues.from[0]);
  return cause === subscriber
    ? { home: continues, waits: [settled], follows }
    : { home: settled, waits: [continues], follows };
}

module.exports = { isInExecutor, linksOfReaction };
