'use strict';
// Each rule and each doubt, on graphs that are built by hand. Steps are numbered from 1 in the order
// of their list, and step 1 is the script.

const assert = require('node:assert/strict');
const { describe, it } = require('node:test');
const { Graph } = require('../../lib/order/graph');
const { judge } = require('../../lib/order/judge');
const { Flag } = require('../../lib/runtime/native');
const { EMITTERS } = require('../../lib/trace/facts');
const { Trait, is } = require('../../lib/trace/kinds');

const USER = { name: 'own', file: '/app.js', line: 1, origin: 'user' };
const NODE_22 = { node: '22.0.0', uv: '1.48.0' };
const BLANK = { scope: 0, executor: 0, via: 'none', owner: 0, fn: USER };
const events = new Map();

const step = (kind, cause, more) => ({ kind, cause, ...more });
const timer = (delay, cause, more) => step('timeout', cause, { delay, ...more });
const reaction = (kind, subscriber, settler, more) =>
  step(kind, Math.max(subscriber, settler), { subscriber, settler, ...more });
const fact = (relation, id, object, other = 0, more = {}) => ({
  relation,
  id,
  object,
  other,
  ...more,
});

function emit(id, object, sort, name, opens) {
  events.set(name, events.get(name) ?? { name });
  const via = sort === 'plain' ? 'none' : 'node';
  return fact('emitted', id, object, EMITTERS.indexOf(sort), {
    site: events.get(name),
    opens,
    via,
  });
}

function graphOf({
  steps: listed,
  facts: recorded = [],
  unfinished = [],
  info = NODE_22,
  ...rest
}) {
  const steps = [step('script', 0, { phase: 'main' }), ...listed].map((each, index) => {
    const [id, isTask] = [index + 1, is(each, Trait.TASK)];
    const queue = isTask ? (each.kind === 'tick' ? 'tick' : 'microtask') : null;
    const place = { id, run: id, start: id, count: 1, callback: id, ticket: isTask ? 0 : 100 + id };
    const links = { subscriber: 0, settler: 0, promise: 0, flags: 0, delay: 0 };
    return { type: isTask ? 'task' : 'callback', queue, ...BLANK, ...place, ...links, ...each };
  });
  const facts = recorded.map((each, index) => ({
    ...BLANK,
    opens: 0,
    order: 10 * (index + 1),
    ...each,
  }));
  const about = (relation, value, field = 'object') =>
    facts.filter((each) => each.relation === relation && each[field] === value);
  return new Graph({
    detail: 'stacks',
    hasFacts: true,
    info,
    steps: { decoded: 0, get: (id) => steps[id - 1], skipRun: (each) => each },
    facts: {
      about,
      all: (relation) => facts.filter((each) => each.relation === relation),
      opening: (scope) => facts.find(({ opens }) => opens !== 0 && opens === scope),
      before: (later, passes) =>
        about(later.relation, later.object).findLast(
          (each) => each.order < later.order && passes(each),
        ),
    },
    activityFrom: (id, direction) =>
      direction === 1 ? steps.slice(id) : steps.slice(0, id).reverse(),
    unfinished: () =>
      unfinished.map((row) => ({ row: { type: 'queued', order: 1, ...BLANK, ...row } })),
    lossBetween() {},
    abortBetween() {},
    ...rest,
  });
}

/** A point is the id of a step, or that and the scope of a mark in it. */
function verdictOf(description, ...points) {
  const graph = graphOf(description);
  const [a, b] = points.map((point, index) => {
    const [id, scope] = [point].flat();
    if (scope === undefined) return graph.source.steps.get(id);
    const order = (graph.facts.opening(scope)?.order ?? 0) + index + 1;
    return { type: 'mark', ...BLANK, id, scope, order, flags: 0, start: id };
  });
  const { rule, racers, reason } = judge(graph, a, b);
  return rule ?? racers?.map(({ id }) => id) ?? reason.doubt?.kind ?? reason.kind;
}

const [IO, IMMEDIATE] = [step('fs', 1), step('immediate', 1)];
const TWO_INPUTS = (kind, inputs) => ({
  steps: [
    IO,
    reaction(kind, 1, 2),
    IO,
    reaction(kind, 1, 4),
    reaction('then', 1, kind === 'all' ? 5 : 3),
  ],
  facts: [fact('counted', 3, 9, inputs), fact('counted', 5, 9, inputs)],
});
const BY_HAND = (holders, shared) => ({
  steps: [
    step('fs', 1, { executor: 9 }),
    reaction('then', 1, 2, { promise: 9 }),
    step('fs', 1, { executor: holders }),
  ],
  facts: [...(shared ? [fact('shared', 1, 9)] : []), fact('resolved', 2, 9, 1)],
});
const EXITING = step('unknown', 0, { phase: 'main' });
const CONNECTED = [fact('accepted', 1, 201, 202), fact('sent', 2, 202, 1)];
const READ = step('read', 1, { ticket: 201 });

// The graph, the two points, and the rule, the racers or the doubt.
const TABLE = {
  'a callback and what it queued': [{ steps: [IO, step('tick', 2)] }, 2, 3, 'cause'],
  'a tick and a microtask of one callback': [
    { steps: [IO, step('tick', 2), step('microtask', 2)] },
    3,
    4,
    'one-gap',
  ],
  'a tick and a timer of one callback': [
    { steps: [IO, step('tick', 2), timer(1, 2)] },
    3,
    4,
    'drains-first',
  ],
  'two immediates': [{ steps: [IMMEDIATE, IMMEDIATE] }, 2, 3, 'immediates'],
  'immediates of racing callbacks': [
    { steps: [IO, IO, step('immediate', 2), step('immediate', 3)] },
    4,
    5,
    [2, 3],
  ],
  'timers of one delay': [{ steps: [timer(5, 1), timer(5, 1)] }, 2, 3, 'timers'],
  'timers of two delays': [{ steps: [timer(5, 1), timer(9, 1)] }, 2, 3, [2, 3]],
  'a timer that is refreshed': [
    { steps: [timer(5, 1), timer(5, 1), IO], facts: [fact('refreshed', 4, 102)] },
    2,
    3,
    'refreshed',
  ],
  'a timer and a file read': [{ steps: [timer(5, 1), IO] }, 2, 3, [2, 3]],
  'an immediate and a timer, from I/O': [
    { steps: [IO, step('immediate', 2), timer(1, 2)] },
    3,
    4,
    'check-first',
  ],
  'the same, from the script': [{ steps: [IMMEDIATE, timer(1, 1)] }, 2, 3, [2, 3]],
  'the same, from a timer': [
    { steps: [timer(1, 1), step('immediate', 2), timer(1, 2)] },
    3,
    4,
    'check-first',
  ],
  'the same, from a timer on Node 20': [
    {
      steps: [timer(1, 1), step('immediate', 2), timer(1, 2)],
      info: { node: '20.0.0', uv: '1.46.0' },
    },
    3,
    4,
    [3, 4],
  ],
  "an immediate and its sibling's timer": [
    { steps: [IMMEDIATE, IMMEDIATE, timer(1, 2)] },
    3,
    4,
    'batch',
  ],
  'a timer and the exit': [{ steps: [timer(5, 1), EXITING] }, 2, 3, 'exit'],
  'an unreferenced timer and the exit': [
    { steps: [timer(5, 1, { flags: Flag.UNREFERENCED }), EXITING] },
    2,
    3,
    'unreferenced',
  ],
  'what an unreferenced child queued, and the exit': [
    { steps: [step('process', 1), timer(5, 2), EXITING], facts: [fact('unreferenced', 1, 102)] },
    3,
    4,
    'unreferenced',
  ],
  "a handle's read and its close": [
    { steps: [READ, step('close', 1, { ticket: 201 })] },
    2,
    3,
    'close-last',
  ],
  'an input of Promise.all that was not last': [TWO_INPUTS('all', 2), 2, 6, 'all-of'],
  'the winner of Promise.race': [TWO_INPUTS('race', 2), 2, 6, [2, 4]],
  'a Promise.race with an input that never settled': [
    {
      steps: [IO, reaction('race', 1, 2), reaction('then', 1, 3)],
      facts: [fact('counted', 3, 9, 2)],
    },
    2,
    4,
    'unsettled',
  ],
  'a promise that follows another': [
    { steps: [reaction('adopt', 1, 1), IO, reaction('adopt', 2, 3), reaction('await', 1, 4)] },
    3,
    5,
    'cause',
  ],
  'two handlers of one promise': [
    {
      steps: [IO, reaction('then', 1, 2), timer(9, 1), reaction('then', 4, 2)],
      facts: [fact('followed', 5, 9, 3)],
    },
    3,
    5,
    'one-promise',
  ],
  'a resolver that one request holds': [BY_HAND(0, false), 2, 3, 'cause'],
  'a resolver that two hold': [BY_HAND(9, true), 2, 3, 'resolver'],
  'a resolver that a cancelled timer held': [
    { ...BY_HAND(0, true), unfinished: [{ id: 1, kind: 'timeout' }] },
    2,
    3,
    'resolver',
  ],
  'a lock with racing callers': [
    {
      steps: [IO, reaction('then', 2, 1), IO, reaction('then', 4, 3)],
      facts: [fact('borrowed', 5, 9, 2)],
    },
    3,
    5,
    'borrowed',
  ],
  "a dependency's work, alone": [
    { steps: [IO, step('immediate', 2, { via: 'library' })] },
    [2, 0],
    3,
    'cause',
  ],
  "a dependency's work, beside other work": [
    { steps: [IO, step('immediate', 2, { via: 'library' }), IO] },
    [2, 0],
    3,
    'library',
  ],
  'what Node did at once, and a timer': [
    { steps: [step('tick', 1, { via: 'node' }), timer(1, 1)] },
    2,
    3,
    'node',
  ],
  'a listener with one emitter': [
    { steps: [IO, IO], facts: [emit(2, 9, 'plain', 'go', 1)] },
    [2, 0],
    [2, 1],
    'same-code',
  ],
  'a listener with two': [
    { steps: [IO, IO], facts: [emit(2, 9, 'plain', 'go', 1), emit(3, 9, 'plain', 'go', 0)] },
    [2, 0],
    [2, 1],
    'emitter',
  ],
  "a stream's data and its end": [
    { steps: [IO, IO], facts: [emit(2, 9, 'stream', 'data', 1), emit(3, 9, 'stream', 'end', 2)] },
    [2, 1],
    [3, 2],
    'life',
  ],
  'the data of one stream and the end of another': [
    { steps: [IO, IO], facts: [emit(2, 9, 'stream', 'data', 1), emit(3, 8, 'stream', 'end', 2)] },
    [2, 1],
    [3, 2],
    [2, 3],
  ],
  "a child's exit and its close": [
    {
      steps: [step('process', 1), step('close', 1)],
      facts: [emit(2, 9, 'child', 'exit', 1), emit(3, 9, 'child', 'close', 2)],
    },
    [2, 1],
    [3, 2],
    'child',
  ],
  "a worker's message and its exit": [
    {
      steps: [step('message', 1), step('message', 1)],
      facts: [emit(2, 9, 'worker', 'message', 1), emit(3, 9, 'worker', 'exit', 2)],
    },
    [2, 1],
    [3, 2],
    'worker',
  ],
  'a write and the read at the other end': [
    { steps: [IO, READ], facts: CONNECTED },
    2,
    3,
    'connection',
  ],
  'a write to elsewhere and a read': [
    { steps: [IO, READ], facts: CONNECTED.slice(1) },
    2,
    3,
    'outside',
  ],
  'a version 1 trace': [{ steps: [IO, step('tick', 2)], hasFacts: false }, 2, 3, 'unseen'],
};

describe('on a graph that is built by hand, the judge decides', () => {
  for (const [title, [description, a, b, expected]] of Object.entries(TABLE))
    it(title, () => assert.deepEqual(verdictOf(description, a, b), expected));
});
