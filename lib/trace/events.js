'use strict';
// Rows as the plain objects of `trace.events()` and `trace.marks()`. addon/trace/jsonl.c writes the
// same events as text, and a test holds the two equal.

const { Column, Type, WIDTH } = require('./image');
const { Flag, KINDS, PHASES, QUEUES, TYPES } = require('../runtime/native');
const { Trait, is } = require('./kinds');

const { type: TYPE, depth: DEPTH, phase: PHASE, flags: FLAGS, start: START, end: END } = Column;
const { iteration: ITERATION, count: COUNT, slept: SLEPT, kind: KIND } = Column;
const {
  phase: IS_PHASE,
  ticks: IS_TICKS,
  microtasks: IS_MICROTASKS,
  gc: IS_GC,
  mark: IS_MARK,
} = Type;
const { OPEN } = Flag;
const PUBLIC_TYPES = TYPES.slice(0, IS_MARK + 1);
const POLL = PHASES.indexOf('poll');
const RARE_FLAGS = Flag.THREW | Flag.PARTIAL | Flag.END_LOST | Flag.CONSOLE;

/**
 * @typedef {import('./image').TraceImage} TraceImage
 * @typedef {import('..').TraceEvent} TraceEvent
 */

/**
 * @param {import('../runtime/addon').Site | undefined} site
 * @returns {import('..').SourceLocation | undefined}
 */
const locationOf = (site) =>
  site?.file ? { file: site.file, line: site.line, column: site.column } : undefined;

/**
 * @template {{ file: string }} T
 * @param {T} location of a module, perhaps, which V8 knows by its URL
 */
function withPath(location) {
  if (!location.file.startsWith('file:///')) return location;
  try {
    return { ...location, file: require('node:url').fileURLToPath(location.file) };
  } catch {
    return location;
  }
}

/**
 * Takes off what subtraction adds, as in 0.0010239999999.
 * @param {number} time
 */
const toNanosecond = (time) => Math.round(time * 1e6) / 1e6;

/**
 * @param {TraceImage} image
 * @param {TraceEvent} event
 * @param {Float64Array} cells
 * @param {number} at
 */
function addWork(image, event, cells, at) {
  const fn = image.site(cells[at + Column.fn]);
  const site = image.site(cells[at + Column.site]);
  const queuedAt = cells[at + Column.queuedAt];
  event.id = cells[at + Column.id];
  event.kind = KINDS[cells[at + KIND]];
  if (event.type === 'task') event.count = cells[at + COUNT];
  if (fn) event.name = fn.name;
  if (fn?.file) event.location = locationOf(fn);
  if (site?.file) event.queuedAt = locationOf(site);
  if (cells[at + Column.cause]) event.cause = cells[at + Column.cause];
  if (cells[at + Column.subscriber]) event.subscriber = cells[at + Column.subscriber];
  if (cells[at + Column.settler]) event.settler = cells[at + Column.settler];
  if (queuedAt) event.wait = toNanosecond(event.start - queuedAt);
  if (is(event, Trait.TIMER)) {
    event.delay = cells[at + Column.delay];
    if (queuedAt) event.late = toNanosecond(Math.max(event.start - queuedAt - event.delay, 0));
  }
  if (cells[at + FLAGS] & Flag.INTERNAL) event.internal = true;
}

/**
 * @param {TraceEvent} event
 * @param {number} flags
 */
function addRareFlags(event, flags) {
  if (flags & Flag.THREW) event[event.type === 'ticks' ? 'aborted' : 'threw'] = true;
  if (flags & Flag.PARTIAL) event.partial = true;
  if (flags & Flag.END_LOST) event.endLost = true;
  if (flags & Flag.CONSOLE) event.console = true;
}

/**
 * @param {TraceImage} image
 * @param {Float64Array} cells
 * @param {number} at
 * @returns {TraceEvent}
 */
function eventAt(image, cells, at) {
  const code = cells[at + TYPE];
  const type = /** @type {TraceEvent['type']} */ (TYPES[code]);
  const flags = cells[at + FLAGS];
  const depth = cells[at + DEPTH] | 0;
  const start = cells[at + START];
  const end = flags & OPEN ? null : cells[at + END];
  const iteration = cells[at + ITERATION];
  /** @type {TraceEvent} */
  let event;
  if (code === IS_TICKS || code === IS_MICROTASKS) {
    event = { type, name: type, depth, start, end, iteration, count: cells[at + COUNT] };
  } else {
    event = { type, name: '', depth, start, end, iteration };
    if (code === IS_PHASE) {
      event.name = PHASES[cells[at + PHASE]];
      if (cells[at + PHASE] === POLL && end !== null) event.slept = cells[at + SLEPT] / 1e6;
    } else if (code === IS_MARK) {
      event.name = image.textAt(cells, at);
      if (cells[at + Column.site]) event.queuedAt = locationOf(image.site(cells[at + Column.site]));
    } else if (code === IS_GC) {
      event.name = cells[at + Column.isMajor] ? 'major' : 'minor';
      if (cells[at + Column.heapSize]) event.heap = cells[at + Column.heapSize];
    } else if (image.detail !== 'drains') {
      addWork(image, event, cells, at);
    } else if (cells[at + KIND] !== 0) {
      event.kind = KINDS[cells[at + KIND]];
    }
  }
  if (flags & RARE_FLAGS) addRareFlags(event, flags);
  return event;
}

/**
 * @param {TraceImage} image
 * @param {Float64Array} cells
 * @param {number} at
 * @returns {import('..').Mark}
 */
function markAt(image, cells, at) {
  return {
    label: image.textAt(cells, at),
    time: cells[at + START],
    iteration: cells[at + ITERATION],
    phase: PHASES[cells[at + PHASE]],
    queue: QUEUES[cells[at + Column.queue]],
  };
}

/**
 * Holds one chunk's rows at a time. A generator would take twice as long over millions of them.
 * @template T
 * @implements {IterableIterator<T>}
 */
class RowIterator {
  /** @type {Float64Array} */
  #cells = new Float64Array(0);
  #at = 0;
  #chunk;
  #image;
  #types;
  #convert;

  /**
   * @param {TraceImage} image
   * @param {string[]} types
   * @param {(image: TraceImage, cells: Float64Array, at: number) => T} convert
   */
  constructor(image, types, convert) {
    this.#image = image;
    this.#types = types;
    this.#convert = convert;
    this.#chunk = image.facts.firstChunk;
  }

  /** @returns {IteratorResult<T, undefined>} */
  next() {
    while (this.#at === this.#cells.length) {
      if (this.#chunk >= this.#image.facts.chunks) return { value: undefined, done: true };
      this.#cells = this.#image.cellsOfChunk(this.#chunk++, this.#types);
      this.#at = 0;
    }
    const value = this.#convert(this.#image, this.#cells, this.#at);
    this.#at += WIDTH;
    return { value, done: false };
  }

  [Symbol.iterator]() {
    return this;
  }
}
// For `map`, `filter` and `toArray`.
Object.setPrototypeOf(RowIterator.prototype, Iterator.prototype);

/** @param {TraceImage} image */
const eventsOf = (image) => new RowIterator(image, PUBLIC_TYPES, eventAt);

/** @param {TraceImage} image */
const marksOf = (image) => new RowIterator(image, ['mark'], markAt);

module.exports = { eventAt, eventsOf, locationOf, marksOf, withPath };
