'use strict';
// One lane's events. addon/trace/lanes.h describes the columns; each is unpacked on first use.

const { countWhile } = require('../bisect');
const { data } = require('./dom');

const RISING = ['order', 'start', 'iteration', 'id'];

/**
 * @param {Uint8Array} bytes varints
 * @param {Float64Array} values
 */
function unpack(bytes, values) {
  for (let at = 0, row = 0; at < bytes.length; row++) {
    let byte = bytes[at++];
    let value = byte & 0x7f;
    for (let scale = 0x80; byte >= 0x80; scale *= 0x80) {
      byte = bytes[at++];
      value += (byte & 0x7f) * scale;
    }
    values[row] = value;
  }
}

/** @param {Float64Array} values */
function accumulate(values) {
  for (let row = 1; row < values.length; row++) values[row] += values[row - 1];
  return values;
}

class Table {
  /** @type {Map<string, Float64Array>} */
  #columns = new Map();
  #ranges;
  #bytes;
  #decoder = new TextDecoder('utf-8', { ignoreBOM: true });

  /**
   * @param {import('./data').Thread} thread
   * @param {import('./data').Thread['tables'][number]} table
   * @param {Uint8Array} bytes
   */
  constructor(thread, { lane, rows, columns }, bytes) {
    this.thread = thread;
    this.lane = lane;
    this.rows = rows;
    this.#ranges = columns;
    this.#bytes = bytes;
  }

  /** @param {string} name */
  #bytesOf(name) {
    return this.#bytes.subarray(...(this.#ranges[name] ?? [0, 0]));
  }

  /**
   * @param {string} name
   * @param {() => Float64Array} make
   */
  #cached(name, make) {
    const values = this.#columns.get(name) ?? make();
    this.#columns.set(name, values);
    return values;
  }

  /** @param {string} name */
  column(name) {
    return this.#cached(name, () => {
      const values = new Float64Array(this.rows);
      unpack(this.#bytesOf(name), values);
      return RISING.includes(name) ? accumulate(values) : values;
    });
  }

  /**
   * The sum of a column over the rows before this one.
   * @param {string} name
   * @param {number} row
   */
  sumBefore(name, row) {
    const sums = this.#cached(`sum of ${name}`, () => accumulate(this.column(name).slice()));
    return row === 0 ? 0 : sums[row - 1];
  }

  /**
   * How many rows have at most this value in a rising column.
   * @param {string} name
   * @param {number} value
   */
  rowsUpTo(name, value) {
    const values = this.column(name);
    return countWhile(this.rows, (row) => values[row] <= value);
  }

  /**
   * @param {number} row
   * @param {string} flag
   */
  has(row, flag) {
    return (this.column('flags')[row] & data.flags[flag]) !== 0;
  }

  /** @param {number} row */
  text(row) {
    const range = [this.sumBefore('textLength', row), this.sumBefore('textLength', row + 1)];
    return this.#decoder.decode(this.#bytesOf('text').subarray(...range));
  }
}

module.exports = Table;
