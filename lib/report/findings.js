'use strict';
// Decides which of a trace's suspects are worth a person's attention, and says what is wrong.

const { endingOf } = require('../trace/ending');
const { locationOf } = require('../trace/events');
const { Flag, NOTES } = require('../runtime/native');
const { stepsOf } = require('../trace/steps');
const { holdsOf, userLocation } = require('./holds');
const { looseEndsOf } = require('./loose-ends');
const {
  duration,
  lineOf,
  nameOf,
  number,
  phraseOf,
  placeOf,
  plural,
  safe,
  sourceOf,
} = require('./words');

/**
 * @typedef {import('../trace/row').Row} Row
 * @typedef {import('../trace/image').TraceImage} TraceImage
 * @typedef {import('..').Finding} Finding
 * @typedef {Pick<Finding, 'kind' | 'message'> & Partial<Finding> & { key?: string }} Draft
 *   Findings with one `key`, or else one location, are told once.
 */

const LONGEST_DESCENT = 1000;

/**
 * @param {Row} row a tick drain or a callback
 * @param {Row | undefined} previous the tick that threw, if tasks were recorded
 * @param {string} cwd
 * @returns {Draft}
 */
function abortedDrain(row, previous, cwd) {
  const thrower = row.type === 'ticks' ? (previous?.type === 'task' ? previous : undefined) : row;
  const subject = thrower ? phraseOf(thrower, cwd) : 'a tick';
  const effect = row.type === 'ticks' ? 'aborted its drain' : 'so the drain after it was aborted';
  return {
    kind: 'aborted-drain',
    message: `${subject} threw${row.type === 'ticks' ? ' and' : ','} ${effect}; the ticks and microtasks that were left run later, if at all`,
    location: thrower && userLocation(thrower),
  };
}

/**
 * "one callback later"
 * @param {Row} earlier
 * @param {Row} later
 */
function distance(earlier, later) {
  if (earlier.id === later.id) return 'later in the same code';
  if (earlier.callback === later.callback) return `in a ${later.queue} after it`;
  const place =
    earlier.iteration === later.iteration && earlier.phase === later.phase
      ? ''
      : `, in ${placeOf(later)}`;
  return `afterwards, in a ${later.queue ?? 'callback'}${place}`;
}

/**
 * Whether a step would have an async context that another had.
 * @param {TraceImage} image
 * @param {number} id
 * @param {number} ancestor
 */
function descends(image, id, ancestor) {
  let step = stepsOf(image).get(id);
  for (let i = 0; i < LONGEST_DESCENT && step && step.id > ancestor; i++)
    step = stepsOf(image).get(step.subscriber || step.cause);
  return step !== undefined && step.id >= ancestor;
}

/**
 * A note's `fn` is the line that it was made at; its `site` and `cause` are of the earlier point.
 * @param {Row} note
 * @param {TraceImage} image
 * @returns {Draft}
 */
function fromNote(note, image) {
  const { cwd } = image.info;
  const kind = /** @type {Finding['kind']} */ (NOTES[note.note]);
  const location = locationOf(note.fn);
  const here = note.fn ? ` at ${lineOf(note.fn, cwd)}` : '';
  // Only format version 1 has this note.
  if (kind === 'pending-await') {
    const inside = note.fn?.name ? ` in ${safe(note.fn.name)}` : '';
    return { kind, location, message: `the await${inside}${here} was still pending at exit` };
  }

  const earlier = stepsOf(image).get(note.cause);
  const by = earlier ? ` by ${phraseOf(earlier, cwd)}` : '';
  const when = earlier ? distance(earlier, note) : 'afterwards';
  if (kind === 'lost-context') {
    const runner = stepsOf(image).get(note.id);
    const added = note.site ? ` at ${lineOf(note.site, cwd)}` : '';
    const where = runner ? `in ${phraseOf({ ...runner, fn: undefined }, cwd)}` : 'in other work';
    const root = stepsOf(image).get(note.callback);
    const descent = descends(image, note.id, note.cause)
      ? ', outside that context'
      : ', which does not descend from the code that added it';
    const after =
      root && root.id !== runner?.id ? `, after ${phraseOf({ ...root, fn: undefined }, cwd)}` : '';
    return {
      kind,
      location: locationOf(note.site) ?? location,
      event: note.text,
      message: `getStore${here} found no context: the '${safe(note.text)}' listener was added${added} inside one, but ran ${where}${after}${descent}; AsyncResource.bind would keep it`,
    };
  }
  if (kind === 'unhandled-rejection' || kind === 'late-rejection') {
    const how = { error: 'with the error of', function: 'in the function at' }[note.text] ?? 'at';
    const promise = `a promise rejected${note.site ? ` ${how} ${lineOf(note.site, cwd)}` : ''}${by}`;
    return {
      kind,
      location: locationOf(note.site) ?? (earlier && userLocation(earlier)),
      // Promises that have nothing else in common may share an error.
      key: JSON.stringify([note.site, earlier?.fn, earlier?.site, note.fn]),
      message:
        kind === 'late-rejection'
          ? `${promise} was reported as unhandled; its handler${here} was added ${when}`
          : `${promise} had no handler by the time both queues were empty`,
    };
  }
  const at = note.site && note.site !== earlier?.site ? ` at ${lineOf(note.site, cwd)}` : '';
  const message = `'${safe(note.text)}' was emitted with no listener${at}${by}; its listener${here} was added ${when}`;
  return { kind, location, event: note.text, message };
}

/**
 * @param {Row} request
 * @param {Row} ahead
 * @param {string} cwd
 * @returns {Draft}
 */
function poolWait(request, ahead, cwd) {
  const time = duration(request.slept / 1e6);
  const waited = request.flags & Flag.OPEN ? `had waited ${time}` : `waited at least ${time}`;
  const others = ahead.count > 1 ? ` and ${number(ahead.count - 1)} more like it` : '';
  return {
    kind: 'pool-wait',
    message: `${requestOf(request, cwd)} ${waited} for one of the pool's ${plural(request.delay, 'thread')}, behind ${requestOf(ahead, cwd)}${others}`,
    location: locationOf(request.site ?? request.fn),
  };
}

/**
 * @param {Row} row
 * @param {string} cwd
 */
function requestOf(row, cwd) {
  const words = [`the ${row.kind === 'dns' ? 'DNS' : row.kind} request`, nameOf(row)];
  const source = sourceOf(row, cwd);
  return [...words, source && `(${source})`].filter(Boolean).join(' ');
}

/**
 * A later note can take back an earlier one about the same point.
 * @param {Row[]} suspects
 */
function standingNotes(suspects) {
  /** @type {Record<string, string>} */
  const TAKES_BACK = {
    'event-came-again': 'missed-event',
    'late-rejection': 'unhandled-rejection',
  };
  /** @param {string} kind @param {Row} note */
  const keyOf = (kind, { cause, queuedAt, text, site }) =>
    [kind, cause, queuedAt, text, site?.file, site?.line, site?.column].join();
  const notes = suspects.filter(({ type, depth }) => type === 'note' && depth === 0);
  const takenBack = new Set(notes.map((note) => keyOf(TAKES_BACK[NOTES[note.note]], note)));
  return (/** @type {Row} */ note) =>
    NOTES[note.note] !== 'event-came-again' && !takenBack.has(keyOf(NOTES[note.note], note));
}

/**
 * @param {TraceImage} image
 * @returns {Finding[]}
 */
function stallsOf({ facts, window }) {
  return facts.stalls
    .filter(
      ({ start, time, iteration }) =>
        time >= window.from &&
        start <= window.to &&
        iteration >= window.firstIteration &&
        iteration <= window.lastIteration,
    )
    .map(({ message, start, time, iteration, stack }) => {
      const frames = stack.split('\n').filter(Boolean).map(safe);
      const top = frames.find((frame) => !frame.includes('(node:')) ?? frames[0];
      const shortened = top?.replace(/\((?:file:\/\/)?(?:.*\/)?(.*)\)$/, '($1)');
      return {
        kind: 'stall',
        message: top ? `${message}, ${shortened}` : message,
        start,
        end: time,
        iteration,
        occurrences: 1,
        stack: frames.join('\n'),
      };
    });
}

/**
 * The ending reports that one. A fatal rejection is thrown by no step, and so has no row.
 * @param {Row[]} suspects
 * @param {TraceImage} image
 */
function fatalThrowAmong(suspects, image) {
  if (!image.reachesEnd || endingOf(image).how !== 'error') return undefined;
  const last = image.rowsOf(image.cellsOfChunk(image.facts.chunks - 1, ['callback'])).at(-1);
  if (last?.kind !== 'uncaughtException') return undefined;
  return suspects.findLast(({ depth, flags }) => depth === 0 && flags & Flag.THREW);
}

/**
 * @param {TraceImage} image
 * @returns {Finding[]}
 */
function findingsOf(image) {
  const { cwd } = image.info;
  const suspects = image.suspects();

  /** @type {Map<string, Finding>} */
  const findings = new Map();
  /**
   * @param {Row} row
   * @param {Draft | undefined} draft
   */
  function add(row, draft) {
    if (draft === undefined) return;
    const { key: ownKey, ...told } = draft;
    const { kind, location, event, queue } = told;
    const key = JSON.stringify([kind, event, queue, ownKey ?? [location, row.kind]]);
    const same = findings.get(key);
    const finding = {
      ...told,
      start: row.start,
      end: row.end,
      iteration: row.iteration,
      occurrences: (same?.occurrences ?? 0) + 1,
    };
    if (location === undefined) delete finding.location;
    if (told.stack === undefined) delete finding.stack;
    // Of many alike the first is told, unless a later one was far worse.
    const isWorse =
      same !== undefined && row.end - row.start > Math.max(2 * (same.end - same.start), 50);
    findings.set(key, same && !isWorse ? { ...same, occurrences: finding.occurrences } : finding);
  }

  for (const [row, draft] of holdsOf(image)) add(row, draft);
  const stands = standingNotes(suspects);
  const fatal = fatalThrowAmong(suspects, image);
  for (const [index, row] of suspects.entries()) {
    if (row.depth !== 0) continue;
    if (row.type === 'note' && stands(row)) add(row, fromNote(row, image));
    if (
      row.flags & Flag.THREW &&
      row !== fatal &&
      (row.type === 'ticks' || (row.type === 'callback' && !row.queuesWereEmpty))
    )
      add(row, abortedDrain(row, suspects[index - 1], cwd));
  }

  const waits = image.poolWaits();
  for (let i = 0; i < waits.length; i += 2) add(waits[i], poolWait(waits[i], waits[i + 1], cwd));

  return [...findings.values(), ...stallsOf(image), ...looseEndsOf(image)]
    .sort((a, b) => a.start - b.start)
    .map((finding) =>
      finding.occurrences === 1
        ? finding
        : { ...finding, message: `${finding.message} (${number(finding.occurrences)} times)` },
    );
}

module.exports = { findingsOf };
