'use strict';
// A trace's bytes and the addon's queries over them. Reports work on this; users get a Trace.

const { native, numbered, DETAILS, Flag, TYPES } = require('../runtime/native');
const { Column, Row, WIDTH } = require('./row');

const Type = numbered(TYPES);
const NO_PINS = new Float64Array(0);

/** @typedef {{ from: number, to: number, firstIteration: number, lastIteration: number }} Window */

/** @type {Window} */
const WHOLE = Object.freeze({
  from: 0,
  to: Number.POSITIVE_INFINITY,
  firstIteration: 0,
  lastIteration: Number.POSITIVE_INFINITY,
});

/** @type {import('..').TraceInfo} */
const NO_INFO = {
  pid: 0,
  threadId: 0,
  threadName: '',
  parentPid: 0,
  parentScript: '',
  script: '',
  cwd: '',
  node: '',
  uv: '',
  timeOrigin: 0,
  heapLimit: 0,
};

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
  #whole;
  /** @type {import('./jobs').Job | undefined} The only one that it shows. */
  followed;

  /**
   * @param {Buffer} bytes
   * @param {Window} [window]
   * @param {Image} [whole] for a slice, the trace that it is from
   */
  constructor(bytes, window = WHOLE, whole = undefined) {
    this.#whole = whole;
    const { from, to, firstIteration, lastIteration } = window;
    this.bytes = bytes;
    this.window = window;
    this.isSlice = window !== WHOLE;
    this.handle = native.openTrace(bytes, from, to, firstIteration, lastIteration);
    this.facts = native.describeTrace(this.handle);
    this.detail = DETAILS[this.facts.detail];
    this.info = parseInfo(this.facts.about);
  }

  /**
   * What may be looked at to judge an order. For a slice, that is the trace that it is from.
   * @returns {Image}
   */
  get context() {
    if (!this.isSlice) return this;
    this.#whole ??= new Image(this.bytes);
    return this.#whole;
  }

  /**
   * Whether that owner's work is passed over.
   * @param {number} _owner
   */
  hides(_owner) {
    return false;
  }

  /** Whether it shows the last moment of the trace that it is from. */
  get reachesEnd() {
    if (this.followed) return false;
    return !this.isSlice || this.facts.end >= this.context.facts.end;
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
   */
  rowAt(cells, at) {
    return new Row(this, cells, at);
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

  /** See addon/trace/pool_waits.h. */
  poolWaits() {
    return this.rowsOf(native.poolWaits(this.handle));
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
