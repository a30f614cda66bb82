'use strict';
// Puts into words why one point of a trace came before another.

const { Flag } = require('../runtime/native');
const { badOption } = require('../options');
const { maySpanDeliveries } = require('../order/deliveries');
const { findMark } = require('../trace/labels');
const { areOfOneHandle, isTimer, proverOf } = require('../order/prover');
const { stepsOf } = require('../trace/steps');
const { NOUNS, number, phraseOf, placeOf, plural, quote, withArticle } = require('./words');

/**
 * @typedef {import('../trace/image').TraceImage} TraceImage
 * @typedef {import('../trace/steps').Step} Step
 * @typedef {{ name: string, row: import('../trace/row').Row }} Point a mark, a callback or a task
 * @typedef {{ links: { step: Step, times: number }[], skipped: number, length: number, origin: Step, racer?: Step, branch?: Step }} Chain
 * `links` lacks the `skipped` ones of its middle. `racer` is the callback whose timing is least sure,
 * and `branch` the step that `origin` queued.
 * @typedef {{ verdict: import('..').Verdict, explanation: string }} Answer
 */

const LINKS_SHOWN = 6;
const LATEST_LINKS = 3;
const JOINS_CHECKED = 1000;
const POOL_WORK = ['fs', 'dns', 'crypto'];

/** @type {Record<Exclude<import('../order/prover').Rule, 'one-gap'>, string>} */
const RULES = {
  cause: 'Synchronous code runs to its end before anything that it queued.',
  'drains-first':
    'Node empties the tick and microtask queues before the loop runs another callback.',
  immediates: 'Immediates run in the order in which they were queued.',
  timers: 'Timers of one delay run in the order in which they were set.',
  'check-first':
    'From there the check phase, which runs immediates, comes before the next timers pass.',
  batch: 'The immediates of one check phase all run before the loop moves on.',
  exit: '`beforeExit` and `exit` come only when the loop has nothing left to do.',
  'one-handle': 'One socket, pipe or port delivers what it receives in the order of arrival.',
  'close-last': 'A handle’s close callback comes after all its others.',
  'connect-first': 'A socket is not read until it has connected.',
  'one-promise': 'The handlers of one promise run in the order in which they were attached.',
};

/** @param {Step} step */
const isIo = (step) =>
  step.type === 'callback' &&
  !isTimer(step) &&
  !['immediate', 'script', 'unknown'].includes(step.kind);

/** @param {Step | undefined} step */
const looseness = (step) =>
  step?.type !== 'callback' ? 0 : isIo(step) ? 3 : isTimer(step) ? 2 : 1;

/**
 * Follows both steps back, cause by cause, until they meet or one trail ends.
 * @param {TraceImage} image
 * @param {Step[]} ends
 * @returns {Chain[]} each from its last step to its first; `origin` is where it stopped
 */
function chainsOf(image, ends) {
  const steps = stepsOf(image);
  /** @type {Chain[]} */
  const chains = ends.map((origin) => ({ links: [], skipped: 0, length: 0, origin }));
  const [a, b] = chains;
  while (a.origin.id !== b.origin.id) {
    const [chain, other] = a.origin.id > b.origin.id ? [a, b] : [b, a];
    const step = chain.origin;
    const first = steps.skipRun(step, other.origin.id);
    const cause = first === step ? steps.get(step.cause) : first;
    if (cause === undefined) break;

    const times = first === step ? 1 : (step.id - first.id) / (step.id - step.cause);
    const last = chain.links.at(-1);
    chain.length += times;
    chain.origin = cause;
    chain.branch = first === step ? step : steps.get(first.id + step.id - step.cause);
    if (last?.step.kind === step.kind && last.step.fn === step.fn && last.step.site === step.site) {
      last.times += times;
    } else if (!last || step.type === 'callback' || !(step.flags & Flag.INTERNAL)) {
      chain.links.push({ step, times });
    }
    if (chain.links.length > LINKS_SHOWN)
      chain.skipped += chain.links.splice(LATEST_LINKS, 1).length;
    if (looseness(step) > looseness(chain.racer)) chain.racer = step;
  }
  return chains;
}

/**
 * @param {Point} point
 * @param {Chain} chain
 * @param {string} cwd
 */
function describeChain({ name, row }, { links, skipped }, cwd) {
  if (links.length === 0) return `${name} ran in that code itself.`;
  /** @param {Chain['links'][number]} link */
  const phrase = ({ step, times }) =>
    phraseOf(step, cwd) + (times > 1 ? ` ${number(times)} times` : '');
  const phrases = links.map(phrase);
  if (skipped > 0) phrases.splice(LATEST_LINKS, 0, `${number(skipped)} more`);
  phrases.reverse().pop();
  const by = phrases.length > 0 ? `, by way of ${phrases.join(', then ')}` : '';
  const own = row.type === 'mark' ? `in ${phrase(links[0])}, ` : '';
  return `${name} ran ${own}in ${placeOf(row)}${by}.`;
}

/**
 * @param {Step[]} steps
 * @param {Chain[]} chains
 */
function ruleWithinGap([a, b], [chainOfA, chainOfB]) {
  if (a.type === 'callback')
    return 'Synchronous code runs to its end before any tick or microtask.';
  if (a.queue === 'tick' && b.queue === 'microtask')
    return 'Node empties the tick queue before it runs microtasks.';
  if (a.queue !== b.queue) {
    return 'A microtask drain runs until its queue is empty, and a tick that is queued during it waits until then.';
  }
  const fifo = `${a.queue === 'tick' ? 'Ticks' : 'Microtasks'} run in the order in which they were queued`;
  if (chainOfA.length === chainOfB.length) return `${fifo}.`;
  return `${fifo}, and the first took ${plural(chainOfA.length, 'step')} to get there where the second took ${number(chainOfB.length)}.`;
}

/**
 * The callback whose deliveries, had they come apart, might have let `b` overtake `first`.
 * @param {TraceImage} image
 * @param {Point} first
 * @param {Step[]} ends
 * @param {Chain[]} chains
 */
function batchBehind(image, first, [a, b], [chainOfA, chainOfB]) {
  const steps = stepsOf(image);
  const prover = proverOf(image);
  /** @param {Step} step */
  const callbackOf = (step) => {
    const root = prover.rootOf(step);
    return root.type === 'callback' ? root : steps.get(root.callback);
  };
  const [early, late] = [chainOfB.branch, chainOfA.branch];
  const shared = chainOfA.origin.id === chainOfB.origin.id && callbackOf(chainOfA.origin);
  const areInTurn = late?.queue && late.queue === early?.queue && late.id < early.id;
  if (shared && early && !areInTurn) {
    const to = late ? late.queuedAt || Number.POSITIVE_INFINITY : first.row.start;
    if (maySpanDeliveries(image, shared, early.queuedAt, to)) return shared;
  }

  // `b` may also wait for a promise that the callback around `a` settled or subscribed to.
  const own = callbackOf(a);
  /** @type {Step | undefined} */
  let step = b;
  for (let links = 0; own && step && step.id > a.id && links < JOINS_CHECKED; links++) {
    const other = steps.get(step.cause === step.settler ? step.subscriber : step.settler);
    if (other && other.id <= a.id && step.callback !== own.id && callbackOf(other)?.id === own.id)
      return maySpanDeliveries(image, own, other.start, first.row.start) ? own : undefined;
    step = steps.get(step.cause);
  }
  return undefined;
}

/**
 * @param {Chain[]} chains
 * @param {(step: Step) => Step} rootOf
 */
function racersOf(chains, rootOf) {
  const haveMet = chains[0].origin.id === chains[1].origin.id;
  return chains.map(({ racer, origin }) =>
    !haveMet && looseness(rootOf(origin)) > looseness(racer) ? rootOf(origin) : racer,
  );
}

/**
 * Whether the world outside the thread might order two completions.
 * @param {(Step | undefined)[]} racers
 */
const mayBeLinked = ([a, b]) =>
  a !== undefined &&
  b !== undefined &&
  isIo(a) &&
  isIo(b) &&
  !areOfOneHandle(a, b) &&
  !(POOL_WORK.includes(a.kind) && POOL_WORK.includes(b.kind));

/**
 * @param {(Step | undefined)[]} racers
 * @param {boolean} isCombined
 * @param {Step} commonRoot
 */
function whatRaced([a, b], isCombined, commonRoot) {
  if (a === undefined || b === undefined) {
    return isCombined
      ? 'It depends on which of several promises settles first or last, and those wait on the clock or on I/O.'
      : 'A promise reaction is queued when its promise has both settled and been subscribed to, and those two race on the clock or on I/O.';
  }
  if (mayBeLinked([a, b])) {
    return 'The loop runs two I/O completions in whichever order they reach it. Something outside this thread may fix that order, as a request does its response, but a trace cannot see that.';
  }
  if (isIo(a) && areOfOneHandle(a, b)) {
    return 'Both came through one handle, in order, but timing decides whether in one callback or two, and so what runs between them.';
  }
  if (isIo(a) && isIo(b))
    return 'Two I/O completions raced: they finish in whichever order the system gets to them.';
  if (isIo(a) || isIo(b)) {
    const other = isIo(a) ? b : a;
    return `An I/O completion raced ${isTimer(other) ? 'the clock' : 'the loop'}: nothing says how long the I/O takes.`;
  }
  if (isTimer(a) && isTimer(b)) {
    return 'The timers raced on the clock: a blocked loop, or an older timer of the same delay, changes which is run first.';
  }
  const from =
    commonRoot.kind === 'script' ? 'the main script' : withArticle(NOUNS[commonRoot.kind]);
  return `They raced on the clock: from ${from}, the timer may or may not be due by the time the loop next looks at its timers.`;
}

/**
 * @param {TraceImage} image
 * @param {number} from
 * @param {number} to
 */
function obstacleBetween(image, from, to) {
  const between = image
    .suspects()
    .filter((row) => row.depth === 0 && row.end >= from && row.start <= to);
  const loss = between.find((row) => row.type === 'dropped' && row.end > from);
  if (loss) return `${plural(loss.count, 'event')} between them had been overwritten (dropped).`;
  // A microtask that throws aborts nothing.
  const abort = between.find((row) => row.flags & Flag.THREW && row.queue !== 'microtask');
  return (
    abort &&
    `An exception in ${placeOf(abort)} aborted a drain, and what is left of one runs at no fixed point.`
  );
}

/**
 * @param {TraceImage} image
 * @param {Point} first
 * @param {Point} second
 * @returns {Answer}
 */
function explain(image, first, second) {
  const { cwd } = image.info;
  const order = `${first.name} ran before ${second.name}`;
  /** @param {string[]} sentences @returns {Answer} */
  const unknown = (...sentences) => ({
    verdict: 'unknown',
    explanation: [`${order}; whether it always will is unknown.`, ...sentences].join('\n'),
  });
  /** @param {string[]} sentences @returns {Answer} */
  const guaranteed = (...sentences) => ({
    verdict: 'guaranteed',
    explanation: [`${order}, and that order is guaranteed.`, ...sentences].join('\n'),
  });
  const places = [first, second]
    .map(
      ({ name, row }) =>
        `${name} ran in ${placeOf(row)}${row.queue ? `, in a ${row.queue} drain` : ''}.`,
    )
    .join('\n');

  const [a, b] = [first, second].map(({ row }) => stepsOf(image).get(row.id));
  if ((first.row.flags | second.row.flags) & Flag.PRIVATE_QUEUE) {
    return unknown(
      places,
      'One ran in the microtask queue of a vm context, whose causes are not recorded.',
    );
  }
  if (a !== undefined && a.id === b?.id) {
    return guaranteed(
      `Both ran in ${phraseOf(a, cwd)}, in ${placeOf(a)}.`,
      'Synchronous code runs in the order in which it is written.',
    );
  }
  if (image.detail === 'drains') {
    return unknown(
      places,
      "The detail is too low: 'drains' does not record who queued what. Record at 'tasks' or 'stacks'.",
    );
  }
  if (a === undefined || b === undefined)
    return unknown(places, 'The task around one of them is not in the trace.');

  const chains = chainsOf(image, [a, b]);
  const origin = chains[0].origin.id > chains[1].origin.id ? chains[0].origin : chains[1].origin;
  const haveMet = chains[0].origin.id === chains[1].origin.id;
  const story = haveMet
    ? [
        `Both stem from ${phraseOf(origin, cwd)}, in ${placeOf(origin)}.`,
        describeChain(first, chains[0], cwd),
        describeChain(second, chains[1], cwd),
      ]
    : [a, b].map(
        (step, i) =>
          `${[first, second][i].name} ran in ${phraseOf(step, cwd)}, in ${placeOf(step)}.`,
      );
  const obstacle = obstacleBetween(image, Math.min(origin.start, a.start), second.row.start);
  if (obstacle) return unknown(...story, obstacle);

  const prover = proverOf(image);
  const rule = prover.prove(a, b);
  if (rule === undefined)
    return unknown(...story, 'Their chains are too long and too entwined to check.');
  if (rule) {
    const batch = batchBehind(image, first, [a, b], chains);
    if (batch) {
      const evidence =
        image.detail === 'stacks'
          ? 'The same line ran more than once'
          : "The same line may have run more than once ('stacks' detail would tell)";
      return unknown(
        ...story,
        `${evidence} for ${phraseOf(batch, cwd)}, so it may have delivered several lines or messages. If so, this is a race: had they arrived apart, work queued for one could run before the next.`,
      );
    }
    if (prover.isJoinedByAll(a, b))
      return guaranteed(...story, 'Promise.all waits for every input, whichever is last.');
    const isCause = haveMet && origin.id === a.id;
    return guaranteed(
      ...story,
      isCause ? RULES.cause : rule === 'one-gap' ? ruleWithinGap([a, b], chains) : RULES[rule],
    );
  }
  if (prover.mayShareAPromise(a, b)) {
    return unknown(
      ...story,
      'If both are handlers of one promise, they always run in the order in which they were attached. One step settled both, but whether through one promise or two is not recorded.',
    );
  }
  // An accepted socket has no cause in JavaScript, and is I/O all the same.
  if (!haveMet && (origin.cause !== 0 || !isIo(origin))) {
    const reason = origin.cause !== 0 ? 'is no longer in the trace (dropped)' : 'was not recorded';
    return unknown(...story, `What queued ${phraseOf(origin, cwd)} ${reason}.`);
  }
  const isCombined = [a, b].some((step) => prover.isCombined(prover.rootOf(step)));
  const racers = racersOf(chains, (step) => prover.rootOf(step));
  const raced = whatRaced(racers, isCombined, prover.rootOf(origin));
  const claim = mayBeLinked(racers) ? 'as far as the loop goes that is a race' : 'that is a race';
  return {
    verdict: 'race',
    explanation: [`${order} this time, but ${claim}.`, ...story, raced].join('\n'),
  };
}

/**
 * @param {TraceImage} image
 * @param {string} a
 * @param {string} b
 * @returns {import('..').Explanation}
 */
function why(image, a, b) {
  const points = [a, b].map((label) => ({
    row: findMark(image, label),
    name: quote(label),
    label,
  }));
  if (a === b) throw badOption(`why needs two different labels, and both are ${quote(a)}`);
  const [first, second] = points.sort(
    (x, y) => x.row.start - y.row.start || x.row.id - y.row.id || x.row.offset - y.row.offset,
  );
  return { first: first.label, ...explain(image, first, second) };
}

module.exports = { explain, why };
