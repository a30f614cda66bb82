'use strict';
// What one row of the timeline says: a label on the left, and remarks on the right.

const { countWhile } = require('../bisect');
const { Flag, TYPES } = require('../runtime/native');
const { Trait, is } = require('../trace/kinds');
const { stepsOf } = require('../trace/steps');
const {
  NOUNS,
  duration,
  explainAdoption,
  lineOf,
  nameOf,
  number,
  phraseOf,
  plural,
  quote,
  safe,
  shortPath,
  sourceOf,
} = require('./words');

/**
 * @typedef {import('../trace/row').Row} Row
 * @typedef {{ label: string, remarks: (string | false | undefined)[] }} Caption
 * @typedef {{ image: import('../trace/image').TraceImage, marksOfStep: Map<number, Row[]>, races: Map<Row, Row> }} Context
 */

const NOTABLE_MS = 10;
const LATE_MS = 5;

/** @type {Partial<Record<import('..').Kind, string>>} */
const CALLBACK_LABELS = {
  timeout: 'Timeout',
  interval: 'Interval',
  timer: 'Timer',
  immediate: 'Immediate',
  unknown: 'callback',
  read: 'socket read',
  connect: 'socket connect',
  write: 'socket write',
  shutdown: 'socket shutdown',
  process: 'child exit',
};

/** @param {Row} row */
function timing(row) {
  const isOpen = row.flags & Flag.OPEN;
  if (row.flags & Flag.END_LOST) return 'its end was overwritten';
  if (row.busy < NOTABLE_MS) return undefined;
  if (row.times > 1) return `${duration(row.busy)} in all`;
  return isOpen ? `still open after ${duration(row.busy)}` : `took ${duration(row.busy)}`;
}

/**
 * When a callback was queued, by the nearest thing that the reader can see.
 * @param {Row} row
 * @param {Context} context
 */
function whenQueued(row, { image, marksOfStep }) {
  if (row.times > 1 || row.queuedAt === 0) return undefined;
  const marks = marksOfStep.get(row.cause) ?? [];
  const earlier = countWhile(marks.length, (index) => marks[index].start < row.queuedAt);
  const mark = marks[earlier - 1];
  if (mark) return `after ${quote(mark.text)}`;
  const cause = stepsOf(image).get(row.cause);
  if (cause === undefined) return undefined;
  if (cause.phase === 'main') return 'in main';
  return cause.iteration === row.iteration
    ? `in ${cause.phase}`
    : `in iteration ${number(cause.iteration)}`;
}

/**
 * @param {Row} row
 * @param {Context} context
 * @returns {Caption}
 */
function callback(row, context) {
  const { cwd, script } = context.image.info;
  if (row.kind === 'script')
    return { label: `script  ${shortPath(script, cwd)}`.trim(), remarks: [timing(row)] };
  const isTimer = is(row, Trait.TIMER);
  const late =
    isTimer && row.queuedAt !== 0 && row.times === 1 ? row.start - row.queuedAt - row.delay : 0;
  const source = sourceOf(row, cwd);
  const by = source.startsWith('queued') && row.site?.name ? ` by ${safe(row.site.name)}` : '';
  const rival = context.races.get(row);
  const when = source && whenQueued(row, context);
  return {
    label: `${CALLBACK_LABELS[row.kind] ?? row.kind}  ${nameOf(row)}`.trim(),
    remarks: [
      isTimer && (row.delay > 0 ? `${number(row.delay)} ms` : 'various delays'),
      source + by,
      when && (source.startsWith('queued') ? when : `queued ${when}`),
      late >= LATE_MS && `${duration(late)} late`,
      rival && `races with ${phraseOf(rival, cwd)}`,
      timing(row),
      (row.flags & Flag.THREW) !== 0 && 'threw',
    ],
  };
}

/**
 * What a promise reaction waited on: the nearest step of the user's that led to its promise settling.
 * @param {Row} row
 * @param {Context} context
 */
function waitedOn(row, { image }) {
  const HIDDEN_STEPS = 8;
  if (row.times > 1 || row.cause === row.subscriber || row.subscriber === 0) return undefined;
  const steps = stepsOf(image);
  let settler = steps.get(row.cause);
  for (
    let i = 0;
    i < HIDDEN_STEPS && settler?.type === 'task' && settler.flags & Flag.INTERNAL;
    i++
  ) {
    settler = steps.get(settler.cause);
  }
  if (settler === undefined || settler.flags & Flag.INTERNAL || settler.id === row.subscriber)
    return undefined;
  return `waited on ${phraseOf(settler, image.info.cwd)}`;
}

/**
 * @param {Row} row
 * @param {Context} context
 * @returns {Caption}
 */
function adoption({ fn, site }, { image }) {
  return {
    label: NOUNS.adopt,
    remarks: [explainAdoption(fn !== undefined, site ? lineOf(site, image.info.cwd) : '')],
  };
}

/**
 * @param {Row} row
 * @param {Context} context
 * @returns {Caption}
 */
function task(row, context) {
  if (row.kind === 'adopt') return adoption(row, context);
  return {
    label: nameOf(row),
    remarks: [
      sourceOf(row, context.image.info.cwd),
      waitedOn(row, context),
      timing(row),
      (row.flags & Flag.THREW) !== 0 && 'threw',
    ],
  };
}

/** @param {Row} row @returns {Caption} */
function drain(row) {
  const each = row.count / row.times;
  const count = Number.isInteger(each) ? number(each) : `${number(row.count)} in all`;
  return {
    label: `${row.type} (${count})`,
    remarks: [timing(row), (row.flags & Flag.THREW) !== 0 && 'aborted'],
  };
}

/** @param {Row} row @returns {Caption} */
function phase(row) {
  if (row.phase !== 'poll') return { label: row.phase, remarks: [] };
  if (row.flags & (Flag.OPEN | Flag.END_LOST | Flag.PARTIAL)) return { label: 'poll', remarks: [] };
  const sleep =
    row.slept === 0
      ? 'did not sleep'
      : `slept ${duration(row.slept / 1e6)}${row.times > 1 ? ' in all' : ''}`;
  return { label: `poll    ${sleep}`, remarks: [] };
}

/** @param {Row} row */
const iterationRange = ({ iteration, lastIteration: last }) =>
  last > iteration
    ? `iterations ${number(iteration)} to ${number(last)}`
    : `iteration ${number(iteration)}`;

/** @param {Row} row @returns {Caption} */
function omitted(row) {
  const type = TYPES[row.omittedType];
  const noun =
    { iteration: 'iteration', phase: 'phase', turn: 'callback', task: 'task', mark: 'mark' }[
      type
    ] ?? 'drain';
  const marks = row.marks > 0 && type !== 'mark' ? ` with ${plural(row.marks, 'mark')}` : '';
  const range = type === 'iteration' ? ` (${iterationRange(row).replace(/^\w+ /, '')})` : '';
  return {
    label: `… ${plural(row.times, noun)}${range}${marks} left out, over ${duration(row.end - row.start)}`,
    remarks: [],
  };
}

/** @type {Record<string, (row: Row, context: Context) => Caption>} */
const CAPTIONS = {
  iteration: (row) => ({ label: row.phase === 'main' ? 'main' : iterationRange(row), remarks: [] }),
  phase,
  turn: () => ({ label: 'repeated', remarks: [] }),
  callback,
  ticks: drain,
  microtasks: drain,
  task,
  gc: (row) => ({ label: 'garbage collection', remarks: [timing(row)] }),
  dropped: (row) => ({
    label: `… ${plural(row.count, 'event')} dropped${row.depth > 0 ? ' from the middle of this' : ''}: the ring overwrote them`,
    remarks: [],
  }),
  omitted,
};

/**
 * @param {Row} row anything but a mark
 * @param {Context} context
 */
const captionOf = (row, context) => CAPTIONS[row.type](row, context);

module.exports = { NOTABLE_MS, captionOf };
