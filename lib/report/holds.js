'use strict';
// The findings about work that held the loop: a chain, one slow step, or a slow turn.

const { Flag } = require('../runtime/native');
const { locationOf } = require('../trace/events');
const { jobsOf } = require('../trace/jobs');
const { slowTurnsOf, spotsIn } = require('../trace/turns');
const { titleOf } = require('./jobs');
const { describeSpots } = require('./samples');
const {
  NOUNS,
  duration,
  isModuleBody,
  lineOf,
  nameOf,
  number,
  phraseOf,
  placeOf,
  plural,
  safe,
  withArticle,
} = require('./words');

/**
 * @typedef {import('../trace/row').Row} Row
 * @typedef {import('../trace/turns').SlowTurn} SlowTurn
 * @typedef {import('./findings').Draft} Draft
 *
 * @typedef {object} Hold
 * @property {Row} row
 * @property {Row[]} victims
 * @property {ReturnType<typeof describeSpots>} sampled
 * @property {number} collecting how many of its milliseconds were garbage collection
 * @property {number} suspended how many of its milliseconds the process was suspended
 */

// Busy is not broken: with nothing known to be waiting, work has to be this long to count.
const LONE_CHAIN_MS = 1000;
const LONE_CHAIN_STEPS = 999_999;
const BLOCK_MS = 50;
const LONE_BLOCK_MS = 100;
const LONE_LIBRARY_BLOCK_MS = 500;
// A program's start-up is slow by nature.
const START_UP_DELAY_MS = 100;

/** @param {Row} row */
const lengthOf = ({ start, end }) => end - start;

/** @param {Row} victim */
const delayOf = (victim) => victim.start - victim.queuedAt - victim.delay;

/**
 * @param {Row} victim
 * @param {string} cwd
 */
function describeVictim(victim, cwd) {
  if (victim.queuedAt === 0) return 'a timer ran right after it';
  const phrase = phraseOf(victim, cwd);
  const delay = duration(delayOf(victim));
  const fate =
    victim.type === 'queued'
      ? `had still not run, ${delay} after it was due`
      : victim.delay > 0
        ? `ran ${delay} late`
        : `waited ${delay}`;
  return `${phrase} ${fate}${victim.count > 1 ? `, with ${number(victim.count - 1)} more like it` : ''}`;
}

/**
 * @param {Hold} hold
 * @param {string} cwd
 */
function describeHold({ row, victims, sampled, collecting, suspended }, cwd) {
  const time = duration(lengthOf(row));
  const held =
    row.flags & Flag.OPEN
      ? `had held the loop for ${time} and not let go`
      : `held the loop for ${time}`;
  return [
    sampled ? `${held}, ${sampled.phrase}` : held,
    ...(collecting >= lengthOf(row) / 3
      ? [`${duration(collecting)} of that was garbage collection`]
      : []),
    ...(suspended >= lengthOf(row) / 3
      ? [
          `for ${duration(suspended)} of that the process seems not to have run: suspended, throttled or short of a processor`,
        ]
      : []),
    ...victims.map((victim) => describeVictim(victim, cwd)),
  ].join('; ');
}

/** @param {Row} row */
const userLocation = ({ fn, site }) => locationOf(fn?.origin === 'user' ? fn : (site ?? fn));

/**
 * The place of the step if its function is the user's, or else of its samples or the user's line.
 * @param {Hold} hold
 * @returns {Partial<Draft>}
 */
function blameOf({ row, sampled }) {
  const { key, location, stack } = sampled ?? {};
  const places = sampled?.isUsers ? [row.fn] : [row.fn, row.site];
  const isUsers = row.type !== 'turn' && places.some((site) => site?.origin === 'user');
  return isUsers || !location ? { location: userLocation(row), stack } : { key, location, stack };
}

/**
 * @param {Row} row
 * @param {string} cwd
 */
function subjectOf(row, cwd) {
  const isNameless = !row.fn && !row.site && row.kind !== 'script' && row.delay === 0;
  if (!isNameless) return phraseOf(row, cwd);
  const isPhaseImplied = ['timer', 'immediate', 'close'].includes(row.kind);
  return `${withArticle(NOUNS[row.kind])} in ${isPhaseImplied ? `iteration ${number(row.iteration)}` : placeOf(row)}`;
}

/**
 * @param {Hold} hold
 * @param {import('../trace/image').TraceImage} image
 * @returns {Draft | undefined}
 */
function starvation(hold, { info: { cwd } }) {
  const { row: gap, victims } = hold;
  const { ticks, microtasks, site } = gap;
  const count = ticks + microtasks;
  if (victims.length === 0 && lengthOf(gap) < LONE_CHAIN_MS && count < LONE_CHAIN_STEPS) return;

  const queue =
    Math.min(ticks, microtasks) >= count / 20 ? 'both' : ticks > microtasks ? 'tick' : 'microtask';
  const chain = {
    tick: plural(ticks, 'tick'),
    microtask: plural(microtasks, 'microtask'),
    both: `${plural(ticks, 'tick')} and ${plural(microtasks, 'microtask')} in turn`,
  }[queue];
  const at = site ?? gap.fn;
  const via = gap.fn?.origin !== 'user' && site?.name && `queued by ${safe(site.name)}`;
  const culprit = [nameOf(gap), via, at?.file && lineOf(at, cwd)].filter(Boolean).join(', ');
  const message = `${chain}${culprit && ` (${culprit})`} ${describeHold(hold, cwd)}`;
  return {
    kind: 'starvation',
    message,
    queue,
    count: { tick: ticks, microtask: microtasks, both: count }[queue],
    ...blameOf(hold),
  };
}

/**
 * @param {Hold} hold
 * @param {import('../trace/image').TraceImage} image
 * @returns {Draft | undefined}
 */
function blocking(hold, image) {
  const { cwd } = image.info;
  const { row, victims } = hold;
  const time = lengthOf(row);
  const isStartUp =
    row.kind === 'script' ||
    isModuleBody(row) ||
    (row.phase === 'main' && row.fn?.origin !== 'user') ||
    row.fn?.file.startsWith('node:internal/modules/');
  const isLibrary = row.fn?.origin === 'dependency' || row.fn?.origin === 'node';
  // Where nothing names the user's code, a request that still waits for its answer does.
  const isNameless = isLibrary && !hold.sampled?.isUsers && time >= BLOCK_MS;
  const job = isNameless ? jobsOf(image).around(row.id) : undefined;
  const isWaiting = job?.isRequest && (!job.answeredAt || job.answeredAt >= row.start);
  const request = isWaiting ? `, which stems from ${titleOf(image, job)},` : '';
  const isWorthTelling = isStartUp
    ? time >= START_UP_DELAY_MS && victims.some((victim) => victim.delay > 0)
    : time >= (isLibrary && !request ? LONE_LIBRARY_BLOCK_MS : LONE_BLOCK_MS) ||
      (time >= BLOCK_MS && victims.some((victim) => victim.queuedAt !== 0));
  if (!isWorthTelling || row.kind === 'looptrace') return;
  return {
    kind: 'blocking',
    message: `${subjectOf(row, cwd)}${request} ${describeHold(hold, cwd)}`,
    ...blameOf(hold),
    ...(request && { key: JSON.stringify([row.fn, job?.fn]) }),
  };
}

/**
 * A start-up is slow by nature, and so is recording tasks.
 * @param {Hold} hold
 * @param {SlowTurn} turn
 * @param {import('../trace/image').TraceImage} image
 * @returns {Draft | undefined}
 */
function slowTurn(hold, { row, loading }, { detail, info: { cwd } }) {
  const isStartUp =
    (loading > 0 && lengthOf(row) - loading < Math.max(BLOCK_MS, loading)) ||
    row.kind === 'script' ||
    (row.phase === 'main' && row.iteration === 0);
  const isWorthTelling =
    detail === 'drains' ? hold.sampled || !(row.flags & Flag.PARTIAL) : hold.sampled?.isUsers;
  if (isStartUp || !isWorthTelling || row.kind === 'looptrace') return;
  const drains = [
    row.ticks > 0 && plural(row.ticks, 'tick'),
    row.microtasks > 0 && plural(row.microtasks, 'microtask'),
  ].filter(Boolean);
  const subject = `${subjectOf(row, cwd)}${drains.length > 0 ? `, with ${drains.join(' and ')},` : ''}`;
  return { kind: 'blocking', message: `${subject} ${describeHold(hold, cwd)}`, ...blameOf(hold) };
}

/**
 * @param {import('../trace/image').TraceImage} image
 * @returns {[Row, Draft | undefined][]}
 */
function holdsOf(image) {
  const { cwd } = image.info;
  const suspects = image.suspects();
  const victims = Map.groupBy(
    suspects.filter(({ depth }) => depth === 1),
    ({ holder }) => suspects[holder],
  );
  const turns = slowTurnsOf(image);
  /** @type {Map<SlowTurn | undefined, number>} How much of each the findings about its parts explain. */
  const explained = new Map();
  /**
   * @param {Row} row
   * @param {SlowTurn | undefined} turn
   * @returns {Hold}
   */
  function holdOf(row, turn) {
    // The least part of that time that must fall in this row.
    const shareOf = (time = 0) => (turn ? time - (lengthOf(turn.row) - lengthOf(row)) : 0);
    const suspended = shareOf(turn?.suspended);
    const isInnocent = suspended > lengthOf(row) / 2 && lengthOf(row) - suspended < BLOCK_MS;
    return {
      row,
      victims: victims.get(row) ?? [],
      sampled: turn && !isInnocent ? describeSpots(spotsIn(turn, row), cwd) : undefined,
      collecting: shareOf(turn?.row.busy),
      suspended,
    };
  }

  let next = 0;
  /** @type {[Row, Draft | undefined][]} */
  const found = [];
  for (const row of suspects) {
    if (row.depth !== 0 || !['gap', 'callback', 'task'].includes(row.type)) continue;
    while (turns[next]?.row.end < row.end) next++;
    const turn = turns[next]?.row.start <= row.start ? turns[next] : undefined;
    const draft = (row.type === 'gap' ? starvation : blocking)(holdOf(row, turn), image);
    if (draft) explained.set(turn, (explained.get(turn) ?? 0) + lengthOf(row));
    found.push([row, draft]);
  }
  for (const turn of turns) {
    const rest = lengthOf(turn.row) - (explained.get(turn) ?? 0);
    if (!explained.has(turn) || rest >= Math.max(BLOCK_MS, lengthOf(turn.row) / 2))
      found.push([turn.row, slowTurn(holdOf(turn.row, turn), turn, image)]);
  }
  return found;
}

module.exports = { holdsOf, userLocation };
