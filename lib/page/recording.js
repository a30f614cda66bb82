'use strict';
// One thread's events, and the ways to get from one to another.

const Item = require('./item');
const Table = require('./table');

/**
 * @param {Table} table
 * @param {number} row
 */
const itemAt = (table, row) => (row >= 0 && row < table.rows ? [new Item(table, row)] : []);

class Recording {
  /** @param {import('./data').Thread} thread */
  static async open(thread) {
    const text = atob(thread.packed);
    const packed = new Uint8Array(text.length);
    for (let at = 0; at < text.length; at++) packed[at] = text.charCodeAt(at);
    const stream = new Blob([packed]).stream().pipeThrough(new DecompressionStream('deflate'));
    return new Recording(thread, new Uint8Array(await new Response(stream).arrayBuffer()));
  }

  /**
   * @param {import('./data').Thread} thread
   * @param {Uint8Array} bytes
   */
  constructor(thread, bytes) {
    this.thread = thread;
    this.hasTasks = thread.detail !== 'drains';
    this.overview = bytes.subarray(...thread.overview);
    this.tables = thread.tables.map((table) => new Table(thread, table, bytes));
    this.codeTables = this.lanes('callback', 'tick', 'microtask');
    /** What the keyboard steps through. */
    this.stepTables = this.hasTasks
      ? this.lanes('callback', 'tick', 'microtask', 'hole')
      : this.lanes('callback', 'ticks', 'microtasks', 'hole');
    this.holes = this.lanes('hole').flatMap((table) =>
      Array.from({ length: table.rows }, (_, row) => new Item(table, row)),
    );
  }

  /** @param {string[]} names */
  lanes(...names) {
    return this.tables.filter(({ lane }) => names.includes(lane));
  }

  /**
   * The spans around an event, outermost first.
   * @param {Item} item
   */
  ancestorsOf({ order }) {
    return this.tables
      .flatMap((table) => itemAt(table, table.rowsUpTo('order', order - 1) - 1))
      .filter((span) => span.lastOrder >= order)
      .sort((a, b) => a.order - b.order);
  }

  /**
   * The nearest event after, or before, the one of this order.
   * @param {Table[]} tables
   * @param {number} order
   * @param {1 | -1} direction
   * @param {(table: Table, row: number) => boolean} [accepts]
   */
  neighbour(tables, order, direction, accepts) {
    /** @type {Item | undefined} */
    let best;
    for (const table of tables) {
      const orders = table.column('order');
      const limit = best ? best.order * direction : Number.POSITIVE_INFINITY;
      let row =
        table.rowsUpTo('order', direction > 0 ? order : order - 1) - (direction > 0 ? 0 : 1);
      for (; orders[row] * direction < limit; row += direction) {
        if (accepts && !accepts(table, row)) continue;
        best = new Item(table, row);
        break;
      }
    }
    return best;
  }

  /** @param {number} id */
  stepWithId(id) {
    return this.codeTables
      .flatMap((table) => itemAt(table, table.rowsUpTo('id', id) - 1))
      .find((step) => id > 0 && id < step.get('id') + step.count);
  }

  /**
   * The step of this id, or the hole in which it was lost.
   * @param {number} id
   */
  stepOrHole(id) {
    /** @type {(hole: Item, direction: 1 | -1) => number} */
    const idBeside = (hole, direction) =>
      this.neighbour(this.codeTables, hole.order, direction)?.get('id') ?? direction * Infinity;
    return (
      this.stepWithId(id) ??
      this.holes.find((hole) => id > 0 && idBeside(hole, -1) < id && id < idBeside(hole, 1))
    );
  }

  /**
   * What queued a step or the first task of a drain, or what a mark or a collection happened in.
   * @param {Item} item
   */
  causeOf(item) {
    if (item.isPoint) return this.ancestorsOf(item).at(-1);
    const step = item.isDrain ? this.neighbour(this.codeTables, item.order, 1) : item;
    return step && step.order <= item.lastOrder ? this.stepOrHole(step.link('cause')) : undefined;
  }

  /**
   * The span that best fits a stretch of time.
   * @param {number} start
   * @param {number} end
   * @param {Table[]} [tables]
   */
  spanFitting(start, end, tables = [...this.codeTables, ...this.lanes('ticks', 'microtasks')]) {
    const { base, unit } = this.thread;
    /** @param {Item} span */
    const misfit = (span) =>
      Math.round((Math.abs(span.start - start) + Math.abs(span.end - end)) / unit);
    return tables
      .flatMap((table) =>
        [start, (start + end) / 2].flatMap((time) =>
          itemAt(table, table.rowsUpTo('start', (time - base) / unit + 0.5) - 1),
        ),
      )
      .filter((span) => span.end + unit >= start)
      .sort((a, b) => misfit(a) - misfit(b))
      .at(0);
  }

  /**
   * The callback that an event belongs with, and the drains that follow it, as a stretch of time.
   * @param {Item} item
   */
  turnOf(item) {
    const openers = this.lanes('callback', 'phase');
    const first = this.neighbour(openers, item.order + 1, -1) ?? item;
    const next = this.neighbour(openers, item.order, 1)?.order ?? Number.POSITIVE_INFINITY;
    const last = this.neighbour(this.lanes('ticks', 'microtasks'), next, -1) ?? item;
    const start = first.lane === 'phase' ? item.start : first.start;
    return { start, end: Math.max(last.end, item.end) };
  }
}

module.exports = Recording;
