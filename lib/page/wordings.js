'use strict';
// What the page says of each row of a table. Millions of rows share a few texts, so a search reads
// only those.

const Item = require('./item');

/**
 * @typedef {import('./table')} Table
 * @typedef {{ texts: string[], indexes: Uint32Array }} Wordings
 */

/** @type {WeakMap<Table, Wordings>} */
const cache = new WeakMap();

/** @type {Record<string, string[] | undefined>} The columns that a lane's texts depend on. */
const COLUMNS = {
  phase: ['flags', 'phase'],
  callback: ['flags', 'kind', 'fn', 'site', 'delay'],
  tick: ['flags', 'kind', 'fn', 'site', 'count'],
  microtask: ['flags', 'kind', 'fn', 'site', 'count'],
  ticks: ['flags', 'count'],
  microtasks: ['flags', 'count'],
};

/** @param {Item} item */
function textOf(item) {
  // A phase's place is its iteration, which is searched by number.
  const place = item.lane === 'phase' && item.name !== 'main' ? '' : item.place;
  const places = Object.entries(item.places).map(([label, at]) => (at ? `${label} ${at}` : ''));
  return [`${item.name} ${place}`, item.description, item.explanation, ...places].join('\n');
}

/** @param {Table} table */
function gather(table) {
  const columns = COLUMNS[table.lane]?.map((name) => table.column(name));
  // Only whether a timer was refreshed shows in its text.
  if (table.lane === 'callback') columns?.push(table.column('firstWait').map(Math.sign));
  /** @type {Wordings} */
  const wordings = { texts: [], indexes: new Uint32Array(table.rows) };
  /** @typedef {{ index?: number, next: Map<number, Branch> }} Branch */
  /** @type {Branch} */
  const root = { next: new Map() };
  for (let row = 0; row < table.rows; row++) {
    let branch = root;
    for (const column of columns ?? []) {
      let next = branch.next.get(column[row]);
      if (next === undefined) {
        next = { next: new Map() };
        branch.next.set(column[row], next);
      }
      branch = next;
    }
    if (branch.index === undefined || columns === undefined)
      branch.index = wordings.texts.push(textOf(new Item(table, row))) - 1;
    wordings.indexes[row] = branch.index;
  }
  return wordings;
}

/** @param {Table} table */
function wordingsOf(table) {
  const wordings = cache.get(table) ?? gather(table);
  cache.set(table, wordings);
  return wordings;
}

module.exports = { wordingsOf };
