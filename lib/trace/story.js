'use strict';
// What one request or job did, in order, and which others ran the same functions while it waited.

const { countWhile } = require('../bisect');
const { Flag, KINDS, TYPES } = require('../runtime/native');
const { Column, WIDTH } = require('./image');
const { jobsOf, sliceOver } = require('./jobs');
const { stepsOf } = require('./steps');

// Limits on the search for one wait's settler, and for the others in it.
const HIDDEN_STEPS = 64;
const MOST_OTHERS = 2000;
const COMPARED = 200;
const NESTED_WAITS = 3;
const MARK = TYPES.indexOf('mark');
const AWAIT = KINDS.indexOf('await');

/**
 * @typedef {import('./image').TraceImage} TraceImage
 * @typedef {import('./row').Row} Row
 * @typedef {import('./jobs').Job} Job
 *
 * @typedef {object} Wait
 * @property {Row} waiter the step that it was of: the first `await` to resume, or else the first to run
 * @property {number} since
 * @property {Row | undefined} until the callback, or another job's step of the user's, that ended it
 *
 * @typedef {object} Beat a step that is the user's or made marks
 * @property {Row} step
 * @property {Row[]} marks
 * @property {Wait[]} waits that end in this turn of the loop, innermost first, if this step opens it
 *
 * @typedef {{ id: number, job: number, subscriber: number, line: number, time: number }} Passing
 *
 * @typedef {object} Company other jobs' steps in the function that waits
 * @property {Passing[]} passed that ran during the wait
 * @property {Passing[]} reached that began to wait at the same line during it, and ran later
 * @property {boolean} isCapped there were more
 */

/**
 * Calls `visit` for each row of these types.
 * @param {TraceImage} view
 * @param {string[]} types
 * @param {(cells: Float64Array, at: number) => void} visit
 */
function eachRow(view, types, visit) {
  const { firstChunk, chunks } = view.facts;
  for (let chunk = firstChunk; chunk < chunks; chunk++) {
    const cells = view.cellsOfChunk(chunk, types);
    for (let at = 0; at < cells.length; at += WIDTH) visit(cells, at);
  }
}

/**
 * @param {TraceImage} view
 * @param {Row} step
 * @returns {Wait}
 */
function waitOf(view, step) {
  const steps = stepsOf(view.context);
  if (step.type === 'callback') return { waiter: step, since: step.queuedAt, until: step };
  const since = steps.get(step.subscriber || step.cause)?.end ?? 0;
  const jobs = jobsOf(view);
  let until = steps.get(step.cause);
  for (let i = 0; i < HIDDEN_STEPS && until?.type === 'task'; i++) {
    if (!(until.flags & Flag.INTERNAL) && jobs.numberOf(until.id) !== view.followed?.number) break;
    until = steps.get(until.cause);
  }
  return { waiter: step, since, until };
}

/**
 * The `await`s that resume in a turn after waiting since an earlier one, or else its first step.
 * @param {Beat[]} beats
 * @param {number} first of the turn
 */
function waitersAmong(beats, first) {
  const { step } = beats[first];
  const waiters = [];
  for (let i = first; beats[i]?.step.callback === step.callback; i++) {
    const { kind, flags, subscriber } = beats[i].step;
    if (kind === 'await' && !(flags & Flag.INTERNAL) && subscriber < step.callback)
      waiters.push(beats[i].step);
  }
  return waiters.length > 0 ? waiters.slice(0, NESTED_WAITS) : [step];
}

/**
 * The ids of the steps that are the user's or made marks, in order.
 * @param {TraceImage} view of one job
 */
function beatIdsOf(view) {
  const jobs = jobsOf(view);
  /** @type {number[]} */
  const ids = [];
  eachRow(view, ['callback', 'task', 'mark'], (cells, at) => {
    let id = cells[at + Column.id];
    if (cells[at + Column.type] === MARK) return void ids.push(id);
    if (view.site(cells[at + Column.fn])?.origin !== 'user' && id !== view.followed?.firstId)
      return;
    // Of a run of like steps, the first that is the job's stands for all.
    const end = id + cells[at + Column.count];
    while (id < end && jobs.numberOf(id) !== view.followed?.number) id = jobs.endOfStretch(id);
    if (id < end) ids.push(id);
  });
  return Float64Array.from(ids)
    .sort()
    .filter((id, index, all) => id !== all[index - 1]);
}

/**
 * @param {TraceImage} view of one job
 * @param {Float64Array} ids some of `beatIdsOf`, with none left out between them
 * @returns {Beat[]}
 */
function beatsOf(view, ids) {
  const steps = stepsOf(view.context);
  /** @type {Beat[]} */
  const beats = [...ids]
    .flatMap((id) => steps.get(id) ?? [])
    .map((step) => ({ step, marks: [], waits: [] }));
  const byId = new Map(beats.map((beat) => [beat.step.id, beat]));
  if (beats.length === 0) return beats;
  const stretch = { start: beats[0].step.start, end: beats[beats.length - 1].step.end };
  eachRow(sliceOver(view, stretch), ['mark'], (cells, at) =>
    byId.get(cells[at + Column.id])?.marks.push(view.rowAt(cells, at)),
  );
  for (const [index, beat] of beats.entries()) {
    const before = beats[index - 1]?.step;
    if (before === undefined || before.callback === beat.step.callback) continue;
    beat.waits = waitersAmong(beats, index).map((waiter) => {
      const wait = waitOf(view, waiter);
      // What a stream or a dependency queued last is no measure of how long the user's code waited.
      const isOwn = wait.since > 0 && !(waiter.flags & Flag.INTERNAL);
      return isOwn ? wait : { ...wait, since: before.end };
    });
  }
  return beats;
}

/** @param {import('../runtime/addon').Site | undefined} fn */
const keyOf = (fn) => `${fn?.file}:${fn?.line}:${fn?.column}`;

/**
 * @param {Wait} wait
 * @param {Passing[]} passings of its function, in order
 * @returns {Company}
 */
function companyOf({ waiter, since }, passings) {
  const end = countWhile(passings.length, (i) => passings[i].id < waiter.id);
  const start = countWhile(end, (i) => passings[i].time < since);
  /** @param {Passing} other */
  const hasReached = ({ line, subscriber }) =>
    line === waiter.site?.line && subscriber > waiter.subscriber && subscriber < waiter.id;
  const reached =
    waiter.kind === 'await' ? passings.slice(end, end + MOST_OTHERS).filter(hasReached) : [];
  return {
    passed: passings.slice(Math.max(start, end - MOST_OTHERS), end),
    reached,
    isCapped: end - start >= MOST_OTHERS || reached.length === MOST_OTHERS,
  };
}

/**
 * For each wait, who else was in its function meanwhile.
 * @param {TraceImage} view
 * @param {Beat[]} beats
 * @returns {Map<Wait, Company>}
 */
function companiesOf(view, beats) {
  const jobs = jobsOf(view);
  const waits = beats
    .flatMap(({ waits }) => waits)
    .filter(({ waiter }) => waiter.fn?.origin === 'user');
  if (waits.length === 0) return new Map();
  const lastId = Math.max(...waits.map(({ waiter }) => waiter.id));
  /** @type {Map<string, Passing[]>} */
  const byFunction = new Map(waits.map(({ waiter }) => [keyOf(waiter.fn), []]));
  /** @type {Map<number, Passing[] | undefined>} */
  const bySite = new Map();
  const all = sliceOver(view, { start: view.window.from, end: view.context.facts.end });
  eachRow(all, ['callback', 'task'], (cells, at) => {
    const [id, subscriber] = [cells[at + Column.id], cells[at + Column.subscriber]];
    if (id > lastId && (subscriber === 0 || subscriber > lastId)) return;
    const fn = cells[at + Column.fn];
    if (!bySite.has(fn)) bySite.set(fn, byFunction.get(keyOf(all.site(fn))));
    const passings = bySite.get(fn);
    if (passings === undefined) return;
    const time = cells[at + Column.start];
    const line =
      cells[at + Column.kind] === AWAIT ? (all.site(cells[at + Column.site])?.line ?? 0) : 0;
    const end = id + Math.min(cells[at + Column.count], MOST_OTHERS);
    for (let next = id; next < end; ) {
      const job = jobs.numberOf(next);
      if (job === view.followed?.number) next = jobs.endOfStretch(next);
      else passings.push({ id: next++, job, subscriber, line, time });
    }
  });
  return new Map(
    waits.map((wait) => [wait, companyOf(wait, byFunction.get(keyOf(wait.waiter.fn)) ?? [])]),
  );
}

/** @param {string[]} texts */
const wordsIn = (texts) => new Set(texts.flatMap((text) => text.match(/[\p{L}\p{N}_-]+/gu) ?? []));

/**
 * A trace holds no data, so the likeliest to have touched the same is the one whose path and lines
 * share the rarest words with the job's own.
 * @param {TraceImage} view
 * @param {Beat[]} beats
 * @param {number[]} numbers of other jobs, the nearest last
 * @param {(label: string) => string} gistOf
 * @returns {{ job: Job, marks: Row[], likeness: number }[]} the most alike first
 */
function byLikeness(view, beats, numbers, gistOf) {
  const jobs = jobsOf(view);
  const others = numbers
    .slice(-COMPARED)
    .reverse()
    .filter(Boolean)
    .map((number) => ({
      job: jobs.get(number),
      marks: /** @type {Row[]} */ ([]),
      likeness: 0,
    }));
  if (others.length === 0) return [];
  const byNumber = new Map(others.map((other) => [other.job.number, other]));
  const start = Math.min(...others.map(({ job }) => job.start));
  const all = sliceOver(view, { start, end: Math.max(...others.map(({ job }) => job.end)) });
  eachRow(all, ['mark'], (cells, at) => {
    const marks = byNumber.get(jobs.numberOf(cells[at + Column.id]))?.marks;
    if (marks && marks.length < COMPARED) marks.push(all.rowAt(cells, at));
  });

  /** @param {string} title @param {Row[]} marks */
  const wordsOf = (title, marks) => wordsIn(marks.map(({ text }) => gistOf(text))).add(title);
  const own = wordsOf(
    view.followed?.title ?? '',
    beats.flatMap(({ marks }) => marks).slice(0, COMPARED),
  );
  const shared = others.map(({ job, marks }) =>
    [...wordsOf(job.title, marks)].filter((word) => own.has(word)),
  );
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const word of shared.flat()) counts.set(word, (counts.get(word) ?? 0) + 1);
  for (const [index, other] of others.entries()) {
    // A path says more than a word.
    const weight = (/** @type {string} */ word) =>
      (word === other.job.title ? 4 : 1) / Number(counts.get(word));
    other.likeness = shared[index].reduce((sum, word) => sum + weight(word), 0);
  }
  return others.sort((a, b) => b.likeness - a.likeness);
}

module.exports = { beatIdsOf, beatsOf, byLikeness, companiesOf };
