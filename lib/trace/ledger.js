'use strict';
// All that lib/order/ reads of a trace: its steps, its facts, and what else was going on.

const { native, numbered, Flag, KINDS } = require('../runtime/native');
const { Facts } = require('./facts');
const { Column, WIDTH } = require('./row');
const { stepsOf } = require('./steps');

/**
 * @typedef {import('./row').Row} Row
 * @typedef {import('./facts').Fact} Fact
 * @typedef {{ row: Row, cancelledIn?: number, hasRun: boolean }} Unfinished
 *   Work that was queued and did not run. An interval may have run before.
 * @typedef {Pick<Ledger, keyof Ledger>} Source
 */

const Kind = numbered(KINDS);
// The function behind one of these is not always found.
const POOL_WORK = [Kind.fs, Kind.dns, Kind.crypto, Kind.zlib];

/**
 * The program's own code, or the deadline of a signal, which acts for it.
 * @param {import('../runtime/addon').Site | undefined} fn
 */
const isPrograms = (fn) =>
  fn?.origin === 'user' ||
  fn?.origin === 'dependency' ||
  fn?.file === 'node:internal/abort_controller';

class Ledger {
  #image;
  /** @type {(Row | Fact)[][]} */
  #activity = [];
  /** @type {Unfinished[] | undefined} */
  #unfinished;

  /** @param {import('./image').TraceImage} image */
  constructor(image) {
    this.#image = image;
    this.steps = stepsOf(image);
    this.facts = new Facts(image);
    this.detail = image.detail;
    /** Version 1 has none. */
    this.hasFacts = image.facts.version > 1;
    this.info = image.info;
  }

  /** @param {number} chunk */
  #activityIn(chunk) {
    const image = this.#image;
    const cells = image.cellsOfChunk(chunk, ['callback', 'task', 'mark']);
    /** @type {(Row | Fact)[]} */
    const found = [];
    for (let at = 0; at < cells.length; at += WIDTH) {
      const fn = image.site(cells[at + Column.fn]);
      // Below `stacks` detail, any callback may have run a listener.
      const mayRunProgram =
        this.detail === 'stacks'
          ? fn === undefined &&
            POOL_WORK.includes(cells[at + Column.kind]) &&
            isPrograms(image.site(cells[at + Column.site]))
          : cells[at + Column.ticket] !== 0;
      // A resolver is a builtin. Node hands out many of its own, in ways that only a stack shows.
      const isResolver =
        fn?.origin === 'none' &&
        fn.name === 'resolve' &&
        cells[at + Column.via] === 0 &&
        this.detail === 'stacks';
      if (mayRunProgram || cells[at + Column.text] !== 0 || isPrograms(fn) || isResolver)
        found.push(image.rowAt(cells, at));
    }
    const scopes = this.facts
      .openingsIn(chunk)
      .filter((fact) => fact.fn || fact.relation === 'relayed');
    return [...found, ...scopes].sort((a, b) => a.id - b.id || a.order - b.order);
  }

  /**
   * The steps, scopes and marks in which the program's own code ran, from one step outwards.
   * @param {number} id
   * @param {1 | -1} direction
   */
  *activityFrom(id, direction) {
    const { handle, facts } = this.#image;
    // A step's scopes and marks may lie in later chunks than its start.
    const start = Math.max(native.chunkOf(handle, direction === 1 ? id : id + 1), facts.firstChunk);
    for (let chunk = start; chunk >= facts.firstChunk && chunk < facts.chunks; chunk += direction) {
      this.#activity[chunk] ??= this.#activityIn(chunk);
      const all = this.#activity[chunk];
      for (let i = direction === 1 ? 0 : all.length - 1; i >= 0 && i < all.length; i += direction)
        if ((all[i].id - id) * direction >= 0) yield all[i];
    }
  }

  #findUnfinished() {
    const image = this.#image;
    /** @type {Map<number, Unfinished>} */
    const waiting = new Map();
    for (let chunk = image.facts.firstChunk; chunk < image.facts.chunks; chunk++) {
      const cells = image.cellsOfChunk(chunk, ['callback', 'queued', 'cancelled']);
      let running = 0;
      for (let at = 0; at < cells.length; at += WIDTH) {
        const ticket = cells[at + Column.ticket];
        const row = image.rowAt(cells, at);
        const known = waiting.get(ticket);
        if (row.type === 'queued') waiting.set(ticket, { row, hasRun: ticket === running });
        else if (row.type === 'callback') running = ticket;
        // A crypto job is cancelled when it turns out to have been synchronous.
        if (row.type === 'callback' || (row.type === 'cancelled' && known?.row.kind === 'crypto'))
          waiting.delete(ticket);
        else if (row.type === 'cancelled' && known) known.cancelledIn = row.id;
      }
    }
    return [...waiting.values()];
  }

  unfinished() {
    this.#unfinished ??= this.#findUnfinished();
    return this.#unfinished;
  }

  /**
   * The first loss of events between two times.
   * @param {number} from
   * @param {number} [to]
   */
  lossBetween(from, to = Number.POSITIVE_INFINITY) {
    if (this.#image.facts.dropped === 0) return undefined;
    const since = Math.max(from, this.#image.window.from);
    return this.#image
      .suspects()
      .find((row) => row.type === 'dropped' && row.end > since && row.start <= to);
  }

  /**
   * The first exception between two times that aborted a drain. One in a microtask aborts nothing.
   * @param {number} from
   * @param {number} to
   */
  abortBetween(from, to) {
    return this.#image
      .suspects()
      .find(
        (row) =>
          row.flags & Flag.THREW &&
          row.depth === 0 &&
          row.queue !== 'microtask' &&
          row.end >= from &&
          row.start <= to,
      );
  }
}

exports.Ledger = Ledger;
exports.isPrograms = isPrograms;
