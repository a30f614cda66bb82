'use strict';
// A trace's bytes and the addon's queries over them. Reports work on this; users get a Trace.

const {
  native,
  numbered,
  COLUMNS,
  DETAILS,
  Flag,
  KINDS,
  PHASES,
  QUEUES,
  TYPES,
} = require('../runtime/native');

const Column = numbered(COLUMNS);
const Type = numbered(TYPES);
const WIDTH = COLUMNS.length;
const NO_PINS = new Float64Array(0);

/**
 * An event as addon/trace/rows.h gives it, with numbers turned into names. addon/trace/event.h says
 * what `count` and `amount` mean for each type. An id or a time of 0 is not known.
 * @typedef {object} Row
 * @property {string} type
 * @property {number} depth
 * @property {import('..').Phase} phase
 * @property {import('..').Place['queue']} queue
 * @property {number} flags
 * @property {number} start
 * @property {number} end
 * @property {number} iteration
 * @property {number} count
 * @property {number} amount
 * @property {number} id
 * @property {number} callback
 * @property {string} text
 * @property {number} offset where the text lies in the bytes
 * @property {import('..').Kind} kind
 * @property {import('../runtime/addon').Site | undefined} fn
 * @property {import('../runtime/addon').Site | undefined} site
 * @property {number} owner
 * @property {number} cause
 * @property {number} subscriber
 * @property {number} settler
 * @property {number} queuedAt
 * @property {number} delay
 * @property {number} pattern
 * @property {number} times
 * @property {number} busy
 * @property {number} marks
 * @property {number} ticket the async id of a timer, an immediate, a request or a handle
 */

/** @typedef {{ from: number, to: number, firstIteration: number, lastIteration: number }} Window */

/** @type {Window} */
const WHOLE = Object.freeze({
  from: 0,
  to: Number.POSITIVE_INFINITY,
  firstIteration: 0,
  lastIteration: Number.POSITIVE_INFINITY,
});

/** @type {import('..').TraceInfo} */
const NO_INFO = { pid: 0, threadId: 0, script: '', cwd: '', node: '', uv: '', timeOrigin: 0 };

/** @param {string} about */
function parseInfo(about) {
  try {
    const parsed = JSON.parse(about);
    const sound = Object.entries(NO_INFO).map(([key, blank]) => [
      key,
      typeof parsed[key] === typeof blank ? parsed[key] : blank,
    ]);
    return /** @type {import('..').TraceInfo} */ (Object.fromEntries(sound));
  } catch {
    return { ...NO_INFO };
  }
}

class Image {
  /** @type {Map<number, import('../runtime/addon').Site>} */
  #sites = new Map();
  /** @type {Row[] | undefined} */
  #suspects;

  /**
   * @param {Buffer} bytes
   * @param {Window} [window]
   */
  constructor(bytes, window = WHOLE) {
    const { from, to, firstIteration, lastIteration } = window;
    this.bytes = bytes;
    this.window = window;
    this.isSlice = window !== WHOLE;
    this.handle = native.openTrace(bytes, from, to, firstIteration, lastIteration);
    this.facts = native.describeTrace(this.handle);
    this.detail = DETAILS[this.facts.detail];
    this.info = parseInfo(this.facts.about);
  }

  /** @param {number} id from a row that has been read */
  site(id) {
    if (id === 0) return undefined;
    if (!this.#sites.has(id)) this.#sites.set(id, native.siteOf(this.handle, id));
    return this.#sites.get(id);
  }

  /**
   * @param {Float64Array} cells
   * @param {number} at
   */
  textAt(cells, at) {
    const start = cells[at + Column.text];
    const text = this.bytes.toString('utf8', start, start + cells[at + Column.textLength]);
    return cells[at + Column.flags] & Flag.CUT ? `${text}…` : text;
  }

  /**
   * @param {Float64Array} cells
   * @param {number} at
   * @returns {Row}
   */
  rowAt(cells, at) {
    return {
      type: TYPES[cells[at + Column.type]],
      depth: cells[at + Column.depth],
      phase: PHASES[cells[at + Column.phase]],
      queue: QUEUES[cells[at + Column.queue]],
      flags: cells[at + Column.flags],
      start: cells[at + Column.start],
      end: cells[at + Column.end],
      iteration: cells[at + Column.iteration],
      count: cells[at + Column.count],
      amount: cells[at + Column.amount],
      id: cells[at + Column.id],
      callback: cells[at + Column.callback],
      text: cells[at + Column.text] === 0 ? '' : this.textAt(cells, at),
      offset: cells[at + Column.text],
      kind: KINDS[cells[at + Column.kind]],
      fn: this.site(cells[at + Column.fn]),
      site: this.site(cells[at + Column.site]),
      owner: cells[at + Column.owner],
      cause: cells[at + Column.cause],
      subscriber: cells[at + Column.subscriber],
      settler: cells[at + Column.settler],
      queuedAt: cells[at + Column.queuedAt],
      delay: cells[at + Column.delay],
      pattern: cells[at + Column.pattern],
      times: cells[at + Column.times],
      busy: cells[at + Column.busy],
      marks: cells[at + Column.marks],
      ticket: cells[at + Column.ticket],
    };
  }

  /** @param {Float64Array} cells */
  rowsOf(cells) {
    return Array.from({ length: cells.length / WIDTH }, (_, index) =>
      this.rowAt(cells, index * WIDTH),
    );
  }

  /**
   * The events of these types that begin in one chunk, as rows of WIDTH cells.
   * @param {number} chunk
   * @param {string[]} types
   */
  cellsOfChunk(chunk, types) {
    const mask = types.reduce((bits, type) => bits | (1 << Type[type]), 0);
    return native.rowsOfChunk(this.handle, chunk, mask);
  }

  /** @param {string} label */
  lastMark(label) {
    return this.rowsOf(native.lastMark(this.handle, Buffer.from(label))).at(0);
  }

  /** See addon/trace/suspects.h. */
  suspects() {
    this.#suspects ??= this.rowsOf(native.suspects(this.handle));
    return this.#suspects;
  }

  /**
   * See addon/trace/fold.h.
   * @param {{ limit: number, all?: boolean, owner?: number, pins?: Float64Array }} options
   */
  fold({ limit, all = false, owner = -1, pins = NO_PINS }) {
    return this.rowsOf(native.fold(this.handle, limit, all, owner, pins));
  }
}

/** @typedef {Image} TraceImage */

module.exports = { Column, Image, Type, WHOLE, WIDTH };
