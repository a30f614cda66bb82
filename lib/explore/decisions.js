'use strict';
// A decision delays one item in one way.

/**
 * @typedef {import('./types').Decision} Decision
 * @typedef {import('./types').DelayKind} DelayKind
 * @typedef {import('./types').Item} Item
 */

/** @type {DelayKind[]} In the order of `lt_delay_kind`. */
const DELAYS = [
  // Work has a thread of the pool, but has not begun.
  'start',
  // It has had its effect, but has not reported back.
  'finish',
  // An event of a socket, a pipe or a signal is still on its way.
  'arrive',
  // The loop's thread is held up before a callback,
  'late',
  // or right after a call that queued work.
  'pause',
];

const ARRIVALS = [
  'connection',
  'connect',
  'data',
  'end',
  'drain',
  'datagram',
  'change',
  'exit',
  'signal',
];

/** @param {{ kind: DelayKind }} delay */
const isStall = ({ kind }) => kind === 'late' || kind === 'pause';

/**
 * The delays that let other work overtake an item.
 * @param {Item} item
 * @returns {DelayKind[]}
 */
function delaysFor({ what, isPooled }) {
  if (isPooled) return ['start', 'finish'];
  return ARRIVALS.includes(what) ? ['arrive'] : ['late'];
}

/**
 * @param {Item} item
 * @param {DelayKind} kind
 * @param {number} ms
 * @returns {Decision}
 */
const decisionFor = ({ what, site, nth, thread }, kind, ms) => ({
  kind,
  // The engine counts in microseconds.
  ms: Math.max(Math.round(ms * 1000), 1) / 1000,
  what,
  site: site.text,
  nth,
  thread: thread.name,
});

/**
 * The decision that puts off a happening.
 * @param {import('./types').Happening} happening
 * @param {number} ms
 */
const decisionAt = ({ item, stage }, ms) =>
  decisionFor(item, stage === 'start' ? 'start' : (delaysFor(item).at(-1) ?? 'late'), ms);

/**
 * The same for an item in any run of its thread.
 * @param {Item} item
 */
const itemKey = ({ what, site, nth }) => `${what} ${nth} ${site.text}`;

/**
 * An item and its causes, latest first.
 * @param {Item | undefined} item
 */
function* lineageOf(item) {
  for (let each = item; each; each = each.cause) yield each;
}

/** @param {Pick<import('./types').Run, 'threads'>} run */
const delaysOf = (run) => run.threads.flatMap((thread) => thread.delays);

/**
 * What a run did, as decisions. A thread is named only if another has the same item, since a test
 * runner deals its files out to its processes anew each time.
 * @param {import('./types').Run} run
 */
function decisionsOf(run) {
  const counts = new Map();
  for (const { items } of run.threads)
    for (const item of items) counts.set(itemKey(item), (counts.get(itemKey(item)) ?? 0) + 1);
  return delaysOf(run).map(({ item, kind, ms }) => ({
    ...decisionFor(item, kind, ms),
    thread: counts.get(itemKey(item)) > 1 ? item.thread.name : undefined,
  }));
}

/**
 * Where a run applied a decision, if it did.
 * @param {Pick<import('./types').Run, 'threads'>} run
 * @param {Decision} decision
 */
const delayFor = (run, { kind, what, site, nth, thread }) =>
  delaysOf(run).find(
    ({ item, kind: applied }) =>
      applied === kind &&
      item.what === what &&
      item.site.text === site &&
      item.nth === nth &&
      (thread === undefined || item.thread.name === thread),
  );

const LINES = /:(\d+)(?= <|$)/g;

/** @param {string} site */
const withoutLines = (site) => site.replace(LINES, '');

/**
 * The site in the same files, and on the nearest lines, that has an item like the decision's.
 * @param {import('./types').Thread[]} threads
 * @param {Decision} decision
 */
function movedSite(threads, { what, nth, site }) {
  const linesOf = (/** @type {string} */ text) =>
    Array.from(text.matchAll(LINES), ([, line]) => Number(line));
  const [files, lines] = [withoutLines(site), linesOf(site)];
  const distanceTo = (/** @type {string} */ text) =>
    linesOf(text).reduce((sum, line, index) => sum + Math.abs(line - lines[index]), 0);
  return threads
    .flatMap(({ items }) => items.filter((item) => item.what === what && item.nth === nth))
    .map((item) => item.site.text)
    .filter((text) => text !== site && withoutLines(text) === files)
    .sort((a, b) => distanceTo(a) - distanceTo(b))[0];
}

/** @param {Decision[]} decisions */
const totalOf = (decisions) => decisions.reduce((sum, { ms }) => sum + ms, 0);

module.exports = {
  DELAYS,
  decisionAt,
  decisionFor,
  decisionsOf,
  delayFor,
  delaysFor,
  delaysOf,
  isStall,
  itemKey,
  lineageOf,
  movedSite,
  totalOf,
  withoutLines,
};
