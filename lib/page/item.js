'use strict';
// One event: a row of a table, read as it is needed. Times are milliseconds.

const { data } = require('./dom');
const { duration, mebibytes, number, plural, spellDirections } = require('./words');

/** @type {Record<string, string | undefined>} */
const TASKS_OF = { ticks: 'tick', microtasks: 'microtask' };

/** @type {Record<string, string>} */
const FLAG_NOTES = {
  THREW: 'it threw',
  OPEN: 'still running when the trace ends',
  PARTIAL: 'began before the recording did',
  END_LOST: 'its end was overwritten',
  INTERNAL: 'Node’s own work, or a dependency’s',
  CONSOLE: 'a console line',
  THOROUGH: 'a collection of all the garbage that V8 can find',
};

/** @type {Record<string, string | undefined>} */
const LANE_NOUNS = {
  ticks: 'drain',
  microtasks: 'drain',
  gc: 'garbage collection',
  hole: 'a hole: the ring was full, and overwrote what ran here',
};

class Item {
  /**
   * @param {import('./table')} table
   * @param {number} row
   */
  constructor(table, row) {
    this.table = table;
    this.row = row;
    this.lane = table.lane;
    this.isDrain = this.lane in TASKS_OF;
    this.runsCode = ['callback', 'tick', 'microtask'].includes(this.lane);
    this.isPoint = this.lane === 'mark' || this.lane === 'gc';
    this.start = table.thread.base + this.get('start') * table.thread.unit;
    this.duration = this.get('duration') * table.thread.unit;
    this.end = this.start + this.duration;
  }

  /** @param {string} column */
  get(column) {
    return this.table.column(column)[this.row];
  }

  /** @param {string} flag */
  has(flag) {
    return this.table.has(this.row, flag);
  }

  get order() {
    return this.get('order');
  }

  /** The order of the last event inside this one. */
  get lastOrder() {
    return this.order + this.get('size');
  }

  /** How many steps it ran or stands for. */
  get count() {
    return this.lane === 'callback' ? 1 : this.get('count');
  }

  get kind() {
    return data.kinds[this.get('kind')];
  }

  get fn() {
    return this.table.thread.sites[this.get('fn')];
  }

  get site() {
    // A module's body runs in a step of Node's loader, and the lines of that say nothing of it.
    return this.fn?.isModule ? undefined : this.table.thread.sites[this.get('site')];
  }

  get slept() {
    return this.lane === 'phase' ? this.get('amount') * this.table.thread.unit : 0;
  }

  /** @param {'wait' | 'firstWait'} column */
  #timeBefore(column) {
    const wait = this.get(column);
    return wait === 0 ? undefined : this.start - (wait - 1) * this.table.thread.unit;
  }

  get queuedAt() {
    return this.#timeBefore('wait');
  }

  get isRefreshed() {
    return this.get('firstWait') > 0;
  }

  /** When it began to wait, and by which step. A refresh does not end a timer's wait. */
  get firstQueued() {
    return this.isRefreshed
      ? { time: this.#timeBefore('firstWait'), cause: this.link('firstCause') }
      : { time: this.queuedAt, cause: this.link('cause') };
  }

  /**
   * The id of another step, or 0.
   * @param {'cause' | 'firstCause' | 'subscriber' | 'settler'} column
   */
  link(column) {
    const distance = this.get(column);
    return distance === 0 ? 0 : this.get('id') - distance + 1;
  }

  /** What a callback or task is, as in "5 ms timer". */
  get noun() {
    if (this.fn?.isModule) return 'script: the body of an ES module';
    const isTimer = this.kind === 'timeout' || this.kind === 'interval';
    const delay = isTimer && this.get('id') > 0 ? `${number(this.get('delay'))} ms ` : '';
    return this.kind === 'unknown' ? this.lane : delay + data.nouns[this.kind];
  }

  get description() {
    const noun = this.runsCode ? this.noun : (LANE_NOUNS[this.lane] ?? this.lane);
    const flags = Object.keys(FLAG_NOTES).filter((flag) => this.has(flag));
    const noted = this.kind === 'looptrace' ? flags.filter((flag) => flag !== 'INTERNAL') : flags;
    return [noun, ...noted.map((flag) => FLAG_NOTES[flag])].join('; ');
  }

  /** The places that the selection's panel lists, by their labels. */
  get places() {
    const site = this.site?.place;
    if (!this.runsCode) return { 'Made at': this.lane === 'mark' && site };
    const queued = this.isRefreshed ? 'Refreshed at' : 'Queued at';
    const own = this.kind === 'await' ? 'Awaited at' : queued;
    return { [this.has('INHERITED') ? 'Follows from' : own]: site, 'Defined at': this.fn?.place };
  }

  /** What a step does that runs none of the user's code. */
  get explanation() {
    if (this.kind !== 'adopt') return '';
    const { placed, unplaced } = data.adoptions[this.get('fn') > 0 ? 1 : 0];
    const place = this.site?.place;
    return place ? placed.replace('{place}', () => place) : unplaced;
  }

  /**
   * The name of some of this row's steps.
   * @param {number} count
   */
  nameOfSteps(count) {
    const name = (this.kind !== 'adopt' && this.fn?.name) || this.noun;
    return count > 1 ? `${name} × ${number(count)}` : name;
  }

  get name() {
    const task = TASKS_OF[this.lane];
    if (task) return plural(this.count, task);
    if (this.lane === 'phase') return data.phases[this.get('phase')];
    if (this.lane === 'gc') return this.get('amount') ? 'major GC' : 'minor GC';
    if (this.lane === 'hole') return `${plural(this.count, 'event')} overwritten`;
    if (this.lane === 'mark')
      return spellDirections(this.table.text(this.row)) + (this.has('CUT') ? '…' : '');
    return this.nameOfSteps(this.count);
  }

  /** What tells it from others of its name. */
  get place() {
    if (this.lane === 'gc') return this.get('heap') ? `heap ${mebibytes(this.get('heap'))}` : '';
    if (this.lane !== 'phase') return this.site?.place || this.fn?.place || '';
    if (this.name === 'main') return 'outside the loop';
    const sleep = this.slept > 0 ? `, slept ${duration(this.slept)}` : '';
    return `iteration ${number(this.get('iteration'))}${sleep}`;
  }

  /** @param {Item | undefined} other */
  is(other) {
    return other?.table === this.table && other.row === this.row;
  }
}

module.exports = Item;
