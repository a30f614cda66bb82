'use strict';
// The last sentence of a verdict: the rule that decided, what raced, or why there is no answer.

const { Trait, is } = require('../trace/kinds');
const { capital, lineOf, number, phraseOf, placeOf, plural, quote, safe } = require('./words');

/**
 * @typedef {import('../order/types').Judgement} Judgement
 * @typedef {import('../order/types').Chance} Chance
 * @typedef {import('../trace/steps').Step} Step
 */

/** @type {Record<Exclude<import('../order/types').Rule, 'one-gap'>, string>} */
const RULES = {
  'same-code': 'Synchronous code runs in the order in which it is written.',
  cause: 'Synchronous code runs to its end before anything that it queued.',
  'drains-first':
    'Node empties the tick and microtask queues before the loop runs another callback.',
  immediates: 'Immediates run in the order in which they were queued.',
  timers: 'Timers of one delay run in the order in which they were set.',
  'check-first':
    'From there the check phase, which runs immediates, comes before the next timers pass.',
  batch: 'The immediates of one check phase all run before the loop moves on.',
  exit: '`beforeExit` and `exit` come only when the loop has nothing left to do.',
  'close-last': 'A handle’s close callback comes after all its others.',
  'all-of': 'Promise.all waits for every input, whichever is last.',
  'any-of': 'Whichever input settles the promise first, it comes after that.',
  'one-promise': 'The handlers of one promise run in the order in which they were attached.',
  subscription: 'A listener or callback cannot run before it has been handed over.',
  life: 'A stream or server emits those events in that order, whatever the timing.',
  'in-order':
    'One stream or port delivers what it receives in the order of arrival, which is taken as given.',
  writes: 'The writes to one stream call back in the order in which they were made.',
  finish:
    'A stream finishes only when it has been ended and all its writes are done, and a pipe ends it when its source has ended.',
  pipeline: 'A pipeline calls back only when its last stream has finished.',
  child: 'A child spawns, exits and then closes, and it closes only after its pipes have ended.',
  worker: 'A worker’s messages are all delivered before its exit.',
  connection:
    'Both ends of the connection are in this thread, and one cannot receive what the other has not sent.',
};

/** @type {Record<import('../order/types').Doubt['kind'], (at: string) => string>} */
const DOUBTS = {
  library: (at) =>
    `In ${at} a dependency acted on state of its own, and might have done so sooner or later`,
  node: (at) =>
    `In ${at} Node acted on state of its own, such as a buffer or an idle socket, and might have done so sooner or later`,
  delivery: (at) =>
    `Timing decides how many lines or messages ${at} delivers at once, and so what runs between them`,
  unseen: () =>
    "Only 'stacks' detail shows whether a dependency, an emitter or a shared resolver stands between them",
  unrecorded: (at) => `How the promise behind ${at} came to be settled was not recorded`,
  emitter: (at) => `The listener that ran in ${at} runs for whoever emits that event`,
  listener: (at) => `Which event reaches the listener in ${at} depends on when it was added`,
  resolver: (at) =>
    `The promise that ${at} settled has a resolver, which other work may be able to call`,
  answered: (at) => `In ${at} a promise was resolved as it was made, as a lock is when it is free`,
  generator: (at) =>
    `The async generator behind ${at} serves its callers in the order in which they ask`,
  items: (at) => `They are in different turns of a loop, and ${at} gets whichever item comes next`,
  borrowed: (at) =>
    `The promise behind ${at} is shared, as in a lock or a cache, so it matters who came first`,
  lent: (at) =>
    `Other work uses a promise that ${at} made, as in a lock or a cache, so it matters who came first`,
  replies: (at) => `The two arrived in this order at ${at}, but may have been sent in the other`,
  senders: (at) => `Other code might have written to the connection before ${at} did`,
  refreshed: (at) =>
    `There was a call of refresh() on ${at}, so when it fires depends on when that call comes`,
  unsettled: (at) =>
    `An input of the combinator behind ${at} never settled, and might have been first`,
  unreferenced: (at) => `Nothing shows that ${at} keeps the loop alive until it has run`,
};

/** @param {NonNullable<Judgement['path']>} path */
function ruleWithinGap({ steps: [a, b], chains: [chainOfA, chainOfB] }) {
  if (a.type === 'callback')
    return 'Synchronous code runs to its end before any tick or microtask.';
  if (a.queue === 'tick' && b.queue === 'microtask')
    return 'Node empties the tick queue before it runs microtasks.';
  if (a.queue !== b.queue) {
    return 'A microtask drain runs until its queue is empty, and a tick that is queued during it waits until then.';
  }
  const fifo = `${a.queue === 'tick' ? 'Ticks' : 'Microtasks'} run in the order in which they were queued`;
  if (chainOfA.length === chainOfB.length) return `${fifo}.`;
  const lesson =
    chainOfB.adopts && !chainOfA.adopts
      ? ' The second waited for a promise that was resolved with another, as by returning one from an async function or `then`, which takes two steps.'
      : '';
  return `${fifo}, and the first took ${plural(chainOfA.length, 'step')} to get there where the second took ${number(chainOfB.length)}.${lesson}`;
}

/** @param {Judgement} judgement */
function ruleOf({ rule = 'cause', path }) {
  if (rule !== 'one-gap') return RULES[rule];
  return path ? ruleWithinGap(path) : RULES.cause;
}

/**
 * @param {[Step, Step]} racers
 * @param {string} cwd
 */
function whatRaced(racers, cwd) {
  const [a, b] = racers.map((step) => phraseOf(step, cwd));
  const pair = `${capital(a)} raced ${b}`;
  const [io, timers] = [Trait.IO, Trait.TIMER].map(
    (trait) => racers.filter((step) => is(step, trait)).length,
  );
  if (io === 2)
    return `${pair}: two I/O completions come in whichever order the system gets to them.`;
  if (io === 1) return `${pair}: nothing says how long the I/O takes.`;
  if (timers === 2)
    return `${pair} on the clock: a blocked loop, or an older timer of the same delay, changes which is run first.`;
  if (timers === 1)
    return `${pair} on the clock: the timer may or may not be due when the loop next looks at its timers.`;
  return `${pair}: nothing fixes which was queued first.`;
}

/**
 * @param {NonNullable<Chance['rival']>} rival
 * @param {string} cwd
 */
function nameOfRival(rival, cwd) {
  if (!('relation' in rival))
    return rival.type === 'mark' ? `the code that made ${quote(rival.text)}` : phraseOf(rival, cwd);
  const place =
    rival.fn?.file && rival.fn.origin !== 'node' ? ` (defined at ${lineOf(rival.fn, cwd)})` : '';
  if (rival.relation === 'sent') return 'the answer to another request';
  if (rival.relation === 'relayed') return 'another callback that Node or a dependency made';
  if (rival.relation === 'calledBack') return `the callback of another write${place}`;
  return `a listener of '${safe(rival.site?.name ?? '')}'${place}`;
}

/**
 * @param {Chance} chance
 * @param {string} cwd
 */
function chanceOf({ doubt, rival, blindness }, cwd) {
  const sign = DOUBTS[doubt.kind](phraseOf(doubt.at.step, cwd));
  if (blindness === 'version')
    return 'This trace is in format version 1, which does not say who used a promise, an emitter or a handle. Record it again.';
  if (blindness === 'dropped')
    return `${sign}. What else was going on is no longer in the trace (dropped).`;
  if (rival && doubt.kind === 'items')
    return `${sign}. What ran before it, such as ${nameOfRival(rival, cwd)}, has no fixed order.`;
  return rival ? `${sign}. It has no fixed order with ${nameOfRival(rival, cwd)}.` : `${sign}.`;
}

/**
 * @param {import('../order/types').Reason} reason
 * @param {string} cwd
 */
function reasonOf(reason, cwd) {
  switch (reason.kind) {
    case 'private-queue':
      return 'One ran in the microtask queue of a vm context, whose causes are not recorded.';
    case 'detail':
      return "The detail is too low: 'drains' does not record who queued what. Record at 'stacks'.";
    case 'missing':
      return 'The task around one of them is not in the trace.';
    case 'too-long':
      return 'Their chains are too long and too entwined to check.';
    case 'dropped':
      return `${plural(reason.row.count, 'event')} between them had been overwritten (dropped).`;
    case 'aborted':
      return `An exception in ${placeOf(reason.row)} aborted a drain, and what is left of one runs at no fixed point.`;
    case 'no-cause':
      return `What queued ${phraseOf(reason.step, cwd)} ${reason.step.cause === 0 ? 'was not recorded' : 'is no longer in the trace (dropped)'}.`;
    case 'outside':
      return `The loop does not fix it, but ${phraseOf(reason.step, cwd)} may be the answer to something that this thread did meanwhile, and a trace cannot see that.`;
    case 'chance':
      return chanceOf(reason, cwd);
    default:
      return 'No rule fixes it, but no two callbacks can be named that raced.';
  }
}

module.exports = { reasonOf, ruleOf, whatRaced };
