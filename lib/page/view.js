'use strict';
// What the reader is looking at: a stretch of one recording, a selection and a search.

const Matches = require('./matches');
const { subjectOf } = require('./subject');

/** @typedef {import('./item')} Item */

const NARROWEST = 0.01;
// A step is in sight if it takes this much of the timeline's width.
const LEAST_SHARE = 1 / 250;

class View {
  /** @type {Item | undefined} */
  selected;
  /** @type {import('./subject').Group | undefined} The chain or turn that the selection begins. */
  group;
  skipsInternal = false;
  onMove = () => {};
  onSelect = () => {};

  /** @param {import('./recording')} recording */
  constructor(recording) {
    const { start, end, since } = recording.thread;
    this.recording = recording;
    this.matches = new Matches();
    this.earliest = Math.min(Math.max(start, since), end);
    this.latest = Math.max(end, this.earliest + NARROWEST);
    this.from = this.earliest;
    this.to = this.latest;
  }

  /** @type {(table: Item['table'], row: number) => boolean} */
  accepts = (table, row) => !(this.skipsInternal && table.has(row, 'INTERNAL'));

  get span() {
    return this.to - this.from;
  }

  /**
   * @param {number} from
   * @param {number} to
   */
  show(from, to) {
    const span = Math.min(Math.max(to - from, NARROWEST), this.latest - this.earliest);
    this.from = Math.min(Math.max((from + to - span) / 2, this.earliest), this.latest - span);
    this.to = this.from + span;
    this.onMove();
  }

  /** @param {{ start: number, end: number }} stretch */
  frame({ start, end }) {
    const margin = (end - start) / 10;
    this.show(start - margin, end + margin);
  }

  /** @param {number} time */
  pan(time) {
    this.show(this.from + time, this.to + time);
  }

  /**
   * @param {number} factor below 1 to zoom in
   * @param {number} [anchor] the time that stays in place: by default the selection, if in sight
   */
  zoom(factor, anchor) {
    const middle = this.selected ? (this.selected.start + this.selected.end) / 2 : Number.NaN;
    anchor ??= middle > this.from && middle < this.to ? middle : (this.from + this.to) / 2;
    const scale = Math.max(factor, NARROWEST / this.span);
    this.show(anchor - (anchor - this.from) * scale, anchor + (this.to - anchor) * scale);
  }

  /**
   * @param {Item | undefined} item
   * @param {import('./subject').Group} [group]
   */
  select(item, group) {
    this.selected = item;
    this.group = group;
    this.onSelect();
    this.onMove();
  }

  /** @param {import('./data').Finding} finding */
  selectFinding(finding) {
    const { item, group } = subjectOf(this.recording, finding);
    this.select(item, group);
  }

  /** @param {import('./data').Finding} finding */
  visitFinding(finding) {
    this.selectFinding(finding);
    const { selected, recording } = this;
    this.frame(finding.end > finding.start || !selected ? finding : recording.turnOf(selected));
  }

  frameSelection() {
    const stretch = this.group?.finding ?? this.selected;
    if (stretch) this.frame(stretch);
  }

  /**
   * Selects an event, and moves only if it could not be seen.
   * @param {Item | undefined} item
   */
  visit(item) {
    if (item === undefined) return;
    this.select(item);
    const subject = item.lane === 'mark' ? (this.recording.ancestorsOf(item).at(-1) ?? item) : item;
    const size = Math.max(subject.duration, this.recording.thread.unit);
    const isInSight = item.start >= this.from && item.end <= this.to;
    if (isInSight && size >= this.span * LEAST_SHARE) return;
    const turn = this.recording.turnOf(item);
    const widest = size / LEAST_SHARE / 4;
    if (turn.end - turn.start <= widest) this.frame(turn);
    else this.show(item.start - widest / 4, item.start + (widest * 3) / 4);
  }

  /**
   * From a drain, the next step is its first task.
   * @param {1 | -1} direction
   */
  step(direction) {
    const { recording } = this;
    const order = this.selected?.order ?? (direction > 0 ? 0 : Number.POSITIVE_INFINITY);
    this.visit(recording.neighbour(recording.stepTables, order, direction, this.accepts));
  }

  /** Marks, lists and frames the request or job that the selection is part of. */
  follow() {
    const { recording, selected } = this;
    if (selected === undefined) return;
    // A phase or a drain stands for the first step in it.
    const step = selected.get('job')
      ? selected
      : recording.neighbour(recording.codeTables, selected.order, 1);
    if (!step?.get('job') || step.start > selected.end) return;
    this.matches = Matches.ofJob(recording, step.get('job'));
    const [first] = this.matches.from(0, 1, 1);
    const [last] = this.matches.from(Number.POSITIVE_INFINITY, -1, 1);
    if (first) this.frame({ start: first.start, end: last.end });
    this.select(selected, this.group);
  }

  get cause() {
    return this.selected && this.recording.causeOf(this.selected);
  }
}

module.exports = View;
