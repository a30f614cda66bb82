'use strict';
// The events of one thread that a search or a request picks out.

const Item = require('./item');
const { countWhile } = require('../bisect');
const { wordingsOf } = require('./wordings');

/**
 * @typedef {import('./table')} Table
 * @typedef {import('./recording')} Recording
 */

/**
 * The page shows a run of spaces as one.
 * @param {string} text
 */
const plain = (text) => text.toLowerCase().replace(/ {2,}|\t/g, ' ');

class Matches {
  /**
   * The rows that match, in order.
   * @type {Map<Table, number[]>}
   */
  rows = new Map();
  /** @type {import('./data').Finding[]} */
  findings = [];
  /** @type {string[]} The thread's title, and what it left unfinished. */
  lines = [];
  events = 0;
  isJob = false;

  /**
   * @param {Table} table
   * @param {(row: number) => boolean} accepts
   */
  #add(table, accepts) {
    const rows = [];
    for (let row = 0; row < table.rows; row++) if (accepts(row)) rows.push(row);
    this.rows.set(table, rows);
    this.events += rows.length;
  }

  /**
   * @param {Recording} recording
   * @param {string} query not empty
   */
  static ofText({ tables, thread }, query) {
    const matches = new Matches();
    const wanted = plain(query);
    /** @param {string} text */
    const fits = (text) => plain(text).includes(wanted);
    const iteration = Number(/^iteration ([\d,]+)$/.exec(wanted)?.[1].replaceAll(',', ''));
    for (const table of tables) {
      const { texts, indexes } = wordingsOf(table);
      const fitting = texts.map(fits);
      const iterations = table.lane === 'phase' ? table.column('iteration') : undefined;
      const sleeps = iterations && wanted === 'slept' ? table.column('amount') : undefined;
      matches.#add(
        table,
        (row) => fitting[indexes[row]] || iterations?.[row] === iteration || Boolean(sleeps?.[row]),
      );
    }
    matches.findings = thread.findings.filter(({ kind, message }) => fits(`${kind} ${message}`));
    const leftovers = thread.leftovers.map(({ name, place }) => `${name} ${place} never ran`);
    matches.lines = [...new Set([thread.title, ...thread.foot, ...leftovers])].filter(fits);
    return matches;
  }

  /**
   * The marks of a request or job, and its steps that are not Node's or a dependency's.
   * @param {Recording} recording
   * @param {number} job
   */
  static ofJob(recording, job) {
    const matches = Object.assign(new Matches(), { isJob: true });
    for (const table of [...recording.codeTables, ...recording.lanes('mark')]) {
      const jobs = table.column('job');
      matches.#add(table, (row) => jobs[row] === job && !table.has(row, 'INTERNAL'));
    }
    return matches;
  }

  get total() {
    return this.events + this.findings.length + this.lines.length;
  }

  /** @param {Item} item */
  has(item) {
    return item.is(this.from(item.order - 1, 1, 1)[0]);
  }

  /**
   * The nearest matches after, or before, the event of this order, nearest first.
   * @param {number} order
   * @param {1 | -1} direction
   * @param {number} limit
   */
  from(order, direction, limit) {
    return [...this.rows]
      .flatMap(([table, rows]) => {
        const orders = table.column('order');
        const at = countWhile(rows.length, (index) => orders[rows[index]] < order + direction / 2);
        const near =
          direction > 0 ? rows.slice(at, at + limit) : rows.slice(Math.max(at - limit, 0), at);
        return near.map((row) => new Item(table, row));
      })
      .sort((a, b) => (a.order - b.order) * direction)
      .slice(0, limit);
  }
}

module.exports = Matches;
