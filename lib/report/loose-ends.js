'use strict';
// The findings that only a trace's ending can give.

const { Flag } = require('../runtime/native');
const { endingOf } = require('../trace/ending');
const { locationOf } = require('../trace/events');
const { Facts } = require('../trace/facts');
const { Trait, is } = require('../trace/kinds');
const { State, unfinishedIn } = require('../trace/unfinished');
const { awaitedBy, listOf, phraseOfItem } = require('./pending');
const { duration, lineOf, mebibytes, number, phraseOf, safe } = require('./words');

/**
 * @typedef {import('../trace/image').TraceImage} TraceImage
 * @typedef {import('../trace/row').Row} Row
 * @typedef {import('../trace/unfinished').Item} Item
 * @typedef {import('./findings').Draft} Draft
 * @typedef {{ callback: Row, inside: Row[] }} Turn
 */

const NAMED = 4;
// How long a timer alone has to hold the process: if its promise was of no use, and otherwise.
const LOST_RACE_MS = 200;
const LINGERING_MS = 1000;
// A callback that takes longer may have done something that no trace shows.
const TRIFLING_MS = 10;
const REQUESTS = ['fs', 'crypto', 'zlib', 'lookup', 'query', 'connect', 'write'];

/**
 * The callbacks from the last to the first, each with all that ran or was noted until the next.
 * @param {TraceImage} image
 * @returns {Generator<Turn>}
 */
function* turnsBackwards(image) {
  /** @type {Row[]} */
  let inside = [];
  for (let chunk = image.facts.chunks - 1; chunk >= 0; chunk--) {
    const types = ['callback', 'task', 'mark', 'queued'];
    for (const row of image.rowsOf(image.cellsOfChunk(chunk, types)).reverse()) {
      if (row.type === 'callback') {
        yield { callback: row, inside: inside.reverse() };
        inside = [];
      } else if (inside.push(row) > 1000) {
        // No turn that is looked at is that long, and a chain may fill the ring.
        yield { callback: row, inside: inside.reverse() };
        return;
      }
    }
  }
}

/** @param {Item} item */
const isLooseTimer = ({ sort, keepsAlive }) =>
  !keepsAlive && (sort === 'timeout' || sort === 'interval');

/**
 * @param {Item} item an `await`
 * @param {Item[]} items
 * @param {string} cwd
 * @returns {Draft}
 */
function pendingAwait(item, items, cwd) {
  const { site, targets } = item;
  const awaited = awaitedBy(item, cwd);
  const isOfTimers =
    targets.length > 0 &&
    targets.every(({ work, event }) => !event && work.length > 0 && work.every(isLooseTimer));
  const timers = [
    ...new Set(targets.flatMap(({ work }) => work.map((each) => phraseOfItem(each, cwd)))),
  ];
  const isUnexplained = targets.some(({ work, isCall }) => work.length === 0 && !isCall);
  const left = isUnexplained
    ? items.filter(isLooseTimer).map((each) => phraseOfItem(each, cwd))
    : [];
  const reason = isOfTimers
    ? `only ${listOf(timers, NAMED)} could have ended it, and an unreferenced timer keeps no loop alive`
    : `it waited on ${awaited}${left.length > 0 ? `, and ${listOf(left, NAMED)} was unreferenced` : ''}`;
  const inside = site?.name ? ` in ${safe(site.name)}` : '';
  const at = site ? ` at ${lineOf(site, cwd)}` : '';
  return {
    kind: 'pending-await',
    message: `the await${inside}${at} was still pending at exit; ${reason}`,
    location: locationOf(site),
    occurrences: item.count,
  };
}

/**
 * Servers, intervals and the like are what `process.exit` is called to end.
 * @param {Item} item
 */
function wouldHaveEnded({ sort, fn, site, state, label, keepsAlive }) {
  if (!keepsAlive) return false;
  const isUsers = fn?.origin === 'user' || site?.origin === 'user';
  // The system closes files anyway.
  if (REQUESTS.includes(sort)) return isUsers && (label !== 'close' || fn?.origin === 'user');
  if ((sort !== 'timeout' && sort !== 'immediate') || state & State.DEADLINE) return false;
  return (
    fn?.origin === 'user' ||
    (isUsers && !fn?.file && fn?.name !== 'reject' && !(state & State.INDIRECT))
  );
}

/**
 * The writes of the last turn that had not called back. A stream may not have passed them on yet.
 * @param {TraceImage} image
 * @param {Turn | undefined} turn
 */
function unflushedWrites(image, turn) {
  const facts = new Facts(image);
  const steps = turn ? [turn.callback, ...turn.inside] : [];
  return [...new Set(steps.map(({ id }) => id))]
    .flatMap((id) => facts.about('wrote', id, 'id'))
    .filter(({ other }) => facts.about('calledBack', other, 'other').length === 0)
    .flatMap(({ site }) => site ?? []);
}

/**
 * @param {TraceImage} image
 * @returns {Draft[]}
 */
function cutOff(image) {
  const { cwd } = image.info;
  const items = unfinishedIn(image).filter(wouldHaveEnded);
  if (items.length === 0) return [];
  const { location } = endingOf(image);
  const named = new Set(items.map(({ site }) => site && lineOf(site, cwd)));
  const [lastTurn] = turnsBackwards(image);
  const writes = items.some(({ sort }) => REQUESTS.includes(sort))
    ? unflushedWrites(image, lastTurn).map((site) => lineOf(site, cwd))
    : [];
  const phrases = [
    ...items.map((item) => phraseOfItem(item, cwd)),
    ...new Set(writes.filter((line) => !named.has(line)).map((line) => `the write at ${line}`)),
  ];
  const at = location ? ` at ${lineOf(location, cwd)}` : '';
  return [
    { kind: 'cut-off', message: `process.exit${at} cut off ${listOf(phrases, NAMED)}`, location },
  ];
}

/** @param {Turn} turn */
const endOf = ({ callback, inside }) => Math.max(callback.end, inside.at(-1)?.end ?? 0);

/**
 * What does not hold the loop, and comes whenever that happens to be alive.
 * @param {Turn} turn
 */
const isIncidental = ({ callback, inside }) =>
  callback.flags & Flag.UNREFERENCED || (callback.kind === 'unknown' && inside.length === 0);

/**
 * For how long the timer may hold the process without comment, if nothing came of it.
 * @param {Turn} turn
 */
function allowanceOf({ callback, inside }) {
  const isUsers = callback.fn?.origin === 'user' || callback.site !== undefined;
  if (callback.kind !== 'timeout' || !isUsers || inside.some(({ type }) => type !== 'task')) return;
  // The winner of a race would have gone on to a reaction.
  if (inside.at(-1)?.kind === 'race') return LOST_RACE_MS;
  if (inside.some((task) => !is(task, Trait.PLUMBING))) return;
  if (callback.fn?.file && callback.end - callback.start > TRIFLING_MS) return;
  return callback.executor === 0 ? LINGERING_MS : LOST_RACE_MS;
}

/**
 * @param {TraceImage} image
 * @returns {Draft[]}
 */
function forgottenTimer(image) {
  const facts = new Facts(image);
  /** @param {Turn} turn */
  const wrote = ({ callback: { id } }) =>
    ['printed', 'sent'].some((relation) => facts.about(relation, id, 'id').length > 0);
  /** @type {Turn[]} */
  const idle = [];
  /** @type {Turn | undefined} */
  let lastOfUse;
  for (const turn of turnsBackwards(image)) {
    const isAfterLoop = idle.length === 0 && turn.callback.phase === 'main';
    if (isAfterLoop || isIncidental(turn)) continue;
    lastOfUse = allowanceOf(turn) === undefined || wrote(turn) ? turn : undefined;
    if (lastOfUse) break;
    idle.push(turn);
  }
  if (idle.length === 0 || lastOfUse === undefined) return [];

  const { callback: timer } = idle[0];
  const time = timer.start - endOf(lastOfUse);
  // With nothing done since it was set, the timer is all that the program is.
  const wasOutlived =
    timer.executor !== 0 ||
    lastOfUse.callback.start > timer.queuedAt ||
    lastOfUse.inside.some(({ type, start }) => type === 'mark' && start > timer.queuedAt);
  if (!wasOutlived || timer.queuedAt > endOf(lastOfUse) || time < Number(allowanceOf(idle[0])))
    return [];
  // It may be what decided the exit code.
  if (timer.executor === 0 && idle[0].inside.length === 0 && endingOf(image).code) return [];
  const others = idle.length > 1 ? `, with ${number(idle.length - 1)} more,` : '';
  const hasLost = idle[0].inside.at(-1)?.kind === 'race';
  const outcome = hasLost ? 'it had lost its race' : 'nothing that a trace shows came of it';
  return [
    {
      kind: 'forgotten-timer',
      message: `only ${phraseOf(timer, image.info.cwd)}${others} kept the process alive for its last ${duration(time)}; ${outcome}`,
      location: locationOf(timer.site ?? timer.fn),
      start: endOf(lastOfUse),
      end: timer.end,
    },
  ];
}

/**
 * @param {TraceImage} image
 * @returns {Draft[]}
 */
function draftsOf(image) {
  const { how, heap } = endingOf(image);
  if (heap) {
    const left = `${mebibytes(heap.used)} in use, and the limit is ${mebibytes(heap.limit)}`;
    return [
      {
        kind: 'heap-exhaustion',
        message: `it most likely ran out of heap: it died after a collection that left ${left}`,
      },
    ];
  }
  if (how === 'exit') return cutOff(image);
  if (how !== 'finished') return [];
  const items = unfinishedIn(image);
  const awaits = items.filter(({ sort }) => sort === 'await');
  return [
    ...forgottenTimer(image),
    ...awaits.map((item) => pendingAwait(item, items, image.info.cwd)),
  ];
}

/**
 * @param {TraceImage} image
 * @returns {import('..').Finding[]}
 */
function looseEndsOf(image) {
  const whole = image.context;
  const drafts = image.reachesEnd ? draftsOf(whole) : [];
  if (drafts.length === 0) return [];
  const { end, chunks } = whole.facts;
  const phases = whole.rowsOf(whole.cellsOfChunk(chunks - 1, ['phase']));
  const iteration =
    phases.at(-1)?.iteration ?? turnsBackwards(whole).next().value?.callback.iteration ?? 0;
  return drafts.map(({ location, ...draft }) => ({
    start: end,
    end,
    iteration,
    occurrences: 1,
    ...draft,
    ...(location && { location }),
  }));
}

module.exports = { looseEndsOf };
