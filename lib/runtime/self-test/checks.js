'use strict';
// Compares the trace of the self-test's work with what that work is known to do.

const { ORDERS } = require('./orders');
const { WORK } = require('./work');

const WORK_FILE = require.resolve('./work');
const HEAP_LEEWAY = 16;
const LOOP = ['timers', 'pending', 'idle', 'prepare', 'poll', 'check', 'close'];

/**
 * @typedef {import('../addon').Untyped} Event
 *
 * @typedef {object} Place
 * @property {string} phase
 * @property {string} [queue]
 * @property {Event} callback the latest to have begun
 * @property {Event} [step] the callback or task that the mark is inside
 * @property {number} index among the events
 *
 * @typedef {object} Run
 * @property {import('../..').Trace} trace
 * @property {string} firstPhase
 *
 * @typedef {Run & { events: Event[], at(label: string): Place }} Evidence
 */

/**
 * @param {string} what
 * @param {unknown} actual
 * @param {...unknown} allowed
 */
function expect(what, actual, ...allowed) {
  if (!allowed.includes(actual))
    throw new Error(`${what} is ${actual}, not ${allowed.join(' or ')}`);
}

/** @param {Event[]} events */
function placesOf(events) {
  /** @type {Map<string, Place>} */
  const places = new Map();
  /** @type {Event[]} */
  const open = [];
  /** @type {Event} */
  let callback;
  for (const [index, event] of events.entries()) {
    open.length = event.depth;
    if (event.type === 'callback') callback = event;
    if (event.type === 'mark') {
      const drain = open.findLast(({ type }) => type === 'ticks' || type === 'microtasks');
      const step = open.findLast(({ type }) => type === 'callback' || type === 'task');
      const queue = drain?.type.slice(0, -1);
      places.set(event.name, { phase: open[0].name, queue, callback, step, index });
    }
    open.push(event);
  }
  return places;
}

/**
 * @param {Evidence} evidence
 * @param {import('./work').Work} work
 * @returns {[Place, Place]} where it was started, and where it ran
 */
const endsOf = ({ at }, { name }) => [at(`before ${name}`), at(name)];

/** @type {Record<string, (evidence: Evidence) => void>} */
const AT_ANY_DETAIL = {
  callbacks(evidence) {
    for (const work of WORK) {
      const [from, to] = endsOf(evidence, work);
      // A call of Node's own that is preempted shows as a callback, which may stand before any drain.
      const isInIt = to.step === to.callback || (to.queue && work.phases);
      const hasOwn = to.callback !== from.callback && isInIt;
      expect(`having a callback, for ${work.name},`, Boolean(hasOwn), work.phases !== undefined);
    }
  },

  phases(evidence) {
    expect('the first phase', evidence.at('first').phase, evidence.firstPhase);
    for (const work of WORK) {
      const allowed = (work.phases ?? 'check').split(' ');
      expect(`the phase of ${work.name}`, evidence.at(work.name).phase, ...allowed);
    }
    const phases = evidence.events.filter(({ type }) => type === 'phase').map(({ name }) => name);
    for (let i = 2; i < phases.length; i++) {
      const [before, phase] = [phases[i - 1], phases[i]];
      const next = LOOP[(LOOP.indexOf(before) + 1) % LOOP.length];
      // Pending callbacks may also follow poll.
      const detour = { poll: 'pending', pending: 'check' }[/** @type {string} */ (before)];
      expect(`the phase after ${before}`, phase, next, detour ?? next);
    }
  },

  'both drains'({ at, events }) {
    for (const { name, queue } of WORK) expect(`the queue of ${name}`, at(name).queue, queue);
    const [ticks, microtasks] = events
      .slice(at('counted').index)
      .filter(({ type }) => type === 'ticks' || type === 'microtasks');
    expect('the count of three ticks', ticks?.count, 3);
    expect('the count of three microtasks', microtasks?.count, 3);
    expect('the queue between two immediates', at('between two').queue, 'tick');
    expect('what comes next', at('between two').index < at('an immediate').index, true);
  },

  collections({ events, trace }) {
    const major = events.findLast(({ type, name }) => type === 'gc' && name === 'major');
    expect('a major one', major !== undefined, true);
    const { used_heap_size: used, heap_size_limit: limit } = require('node:v8').getHeapStatistics();
    expect(
      "the heap's size",
      major.heap > used / HEAP_LEEWAY && major.heap < used * HEAP_LEEWAY,
      true,
    );
    expect("the heap's limit", trace.info.heapLimit, limit);
  },
};

/** @type {typeof AT_ANY_DETAIL} */
const AT_DRAINS = {
  'the watchdog': ({ at }) => void at('stall reported'),

  kinds({ at }) {
    expect('the kind of an immediate', at('an immediate').callback.kind, 'immediate');
  },

  'unfinished work'({ trace }) {
    /** @param {string} sought */
    const countOf = (sought) => trace.pending().find(({ kind }) => kind === sought)?.count;
    for (const kind of ['timer', 'immediate', 'server'])
      expect(`the count of ${kind}s`, countOf(kind), 1);
  },
};

/** @type {typeof AT_ANY_DETAIL} */
const AT_STACKS = {
  kinds({ at, events }) {
    for (const { name, kind, phases } of WORK)
      expect(`the kind of ${name}`, at(name)[phases ? 'callback' : 'step']?.kind, kind);
    expect('the kind of an old handle', at('an old port').callback.kind, 'message');
    const kinds = events
      .slice(at('before a combinator').index, at('a combinator').index)
      .map(({ kind }) => kind);
    for (const kind of ['adopt', 'race', 'all'])
      expect(`a step of kind ${kind}`, kinds.includes(kind), true);
  },

  causes(evidence) {
    for (const work of WORK.filter(({ isDirect }) => isDirect)) {
      const [from, to] = endsOf(evidence, work);
      expect(`the cause of ${work.name}`, to.step?.cause, from.step?.id ?? 'known');
    }
  },

  'names and lines'({ at }) {
    for (const { name, isDirect, isNamed } of WORK) {
      if (isNamed) expect(`the function of ${name}`, at(name).step?.name, 'hit');
      if (isDirect)
        expect(`the file that queued ${name}`, at(name).step?.queuedAt?.file, WORK_FILE);
    }
  },

  'unfinished work'({ trace }) {
    const own = trace.pending().filter(({ queuedAt }) => queuedAt?.file === WORK_FILE);
    const found = own.map(({ kind, keepsAlive }) => (keepsAlive ? kind : `loose ${kind}`));
    const expected = 'immediate,interval,loose await,loose timeout,server';
    expect('what is left', String(found.sort()), expected);
  },

  verdicts({ trace }) {
    for (const { name, answer } of ORDERS) {
      const { explanation } = trace.why(`first of ${name}`, `second of ${name}`);
      if (!answer.test(explanation))
        throw new Error(`for ${name} it says: ${explanation.split('\n').at(-1)}`);
    }
  },

  'console lines': ({ at }) => void at('a console line'),

  findings({ trace }) {
    const kinds = trace.findings().map(({ kind }) => kind);
    for (const kind of /** @type {const} */ (['missed-event', 'unhandled-rejection']))
      expect(`a finding of ${kind}`, kinds.includes(kind), true);
  },
};

/**
 * @param {Run} run
 * @returns {import('../proof').Check[]}
 */
function checksOf(run) {
  const events = [...run.trace.events()];
  const places = placesOf(events);
  /** @param {string} label */
  function at(label) {
    const place = places.get(label);
    if (place === undefined) throw new Error(`"${label}" is not in the trace`);
    return place;
  }
  const checks = { ...AT_ANY_DETAIL, ...(run.trace.detail === 'drains' ? AT_DRAINS : AT_STACKS) };
  return Object.entries(checks).map(([name, check]) => {
    try {
      check({ ...run, events, at });
      return { name };
    } catch (error) {
      return { name, fault: /** @type {Error} */ (error).message };
    }
  });
}

module.exports = { checksOf };
