'use strict';
// Finds the marks, functions and source lines that hold some text.

const Item = require('./item');
const { countWhile } = require('./bisect');

/** @typedef {import('./table')} Table */

class Matches {
  /**
   * The rows that match, in order.
   * @type {Map<Table, number[]>}
   */
  rows = new Map();
  total = 0;
  isJob = false;

  /**
   * @param {import('./recording')} recording
   * @param {string} query
   */
  constructor(recording, query) {
    const wanted = query.trim().toLowerCase();
    this.isAsked = wanted !== '';
    if (!this.isAsked) return;
    /** @param {string} text */
    const fits = (text) => text.toLowerCase().includes(wanted);
    // A site's name is that of the function around it, so only its place counts for a queueing line.
    const [byFunction, byLine] = [new Set(), new Set()];
    for (const [id, site] of Object.entries(recording.thread.sites)) {
      if (site && fits(site.place)) byLine.add(Number(id));
      if (site && (fits(site.name) || fits(site.place))) byFunction.add(Number(id));
    }
    for (const table of [...recording.codeTables, ...recording.lanes('mark')]) {
      const [fn, site] = [table.column('fn'), table.column('site')];
      const isMark = table.lane === 'mark';
      const rows = [];
      for (let row = 0; row < table.rows; row++) {
        if (byFunction.has(fn[row]) || byLine.has(site[row]) || (isMark && fits(table.text(row))))
          rows.push(row);
      }
      this.rows.set(table, rows);
      this.total += rows.length;
    }
  }

  /**
   * The marks of a request or job, and its steps that are not Node's or a dependency's.
   * @param {import('./recording')} recording
   * @param {number} job
   */
  static ofJob(recording, job) {
    const matches = Object.assign(new Matches(recording, ''), { isAsked: true, isJob: true });
    for (const table of [...recording.codeTables, ...recording.lanes('mark')]) {
      const jobs = table.column('job');
      const rows = [];
      for (let row = 0; row < table.rows; row++)
        if (jobs[row] === job && !table.has(row, 'INTERNAL')) rows.push(row);
      matches.rows.set(table, rows);
      matches.total += rows.length;
    }
    return matches;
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
