'use strict';
// The zoomable lanes. Drawing costs by the pixel, however many events are in sight.

const { byId, element, fill, hatch, onPress, prepare } = require('./dom');
const Item = require('./item');
const { countWhile } = require('../bisect');
const { duration, moment } = require('./words');

/**
 * @typedef {import('./view')} View
 * @typedef {{ table: Item['table'], top: number, height: number }} Track
 * @typedef {ReturnType<typeof prepare>} Surface
 */

const AXIS_HEIGHT = 24;
const TRACK_HEIGHT = 22;
const DRAIN_HEIGHT = 15;
const LANE_GAP = 7;
const LEAST_WIDTH = 2;
const LABEL_WIDTH = 26;
const GRID_SPACING = 130;
const REACH = 5;

/** @type {Record<string, string[]>} */
const LANES = {
  phase: ['phase'],
  callback: ['callback'],
  ticks: ['ticks', 'tick'],
  microtasks: ['microtasks', 'microtask'],
  gc: ['gc'],
  marks: ['mark'],
  hole: ['hole'],
};

const canvas = /** @type {HTMLCanvasElement} */ (byId('timeline'));
const tooltip = byId('tooltip');

/** @param {string} lane */
const colorNameOf = (lane) => lane.replace(/s$/, '');

/**
 * Lets a name take its own direction and no more, as `<bdi>` does in the lists.
 * @param {string} name
 */
const isolate = (name) => `\u2068${name}\u2069`;

class Timeline {
  /** @type {Track[]} */
  #tracks = [];
  #view;
  #width = 0;

  /** @param {View} view */
  constructor(view) {
    this.#view = view;
    this.#layOut();
    this.#listen();
  }

  #layOut() {
    const { recording } = this.#view;
    const names = [];
    let top = AXIS_HEIGHT + LANE_GAP;
    for (const [name, lanes] of Object.entries(LANES)) {
      const tables = recording.lanes(...(recording.hasTasks ? lanes : lanes.slice(0, 1)));
      if (['gc', 'marks', 'hole'].includes(name) && tables[0].rows === 0) continue;
      const label = element('div', name);
      const laneTop = top;
      for (const table of tables) {
        const isThin = table.lane === 'gc' || (recording.hasTasks && table.lane.endsWith('s'));
        const height = isThin ? DRAIN_HEIGHT : TRACK_HEIGHT;
        this.#tracks.push({ table, top, height });
        top += height + 1;
      }
      Object.assign(label.style, { top: `${laneTop}px`, height: `${top - laneTop}px` });
      names.push(label);
      top += LANE_GAP;
    }
    fill(byId('lanes'), names);
    canvas.style.height = `${top}px`;
  }

  #listen() {
    const view = this.#view;
    onPress(canvas, (press) => {
      const grabbed = this.#timeAt(press.offsetX);
      return {
        drag: (x) => view.pan(grabbed - this.#timeAt(x)),
        click: () => {
          const item = this.#itemAt(press);
          if (item) view.select(item);
        },
      };
    });
    canvas.ondblclick = (click) => {
      const item = this.#itemAt(click);
      if (item) view.frame(item);
    };
    canvas.onwheel = (wheel) => {
      wheel.preventDefault();
      tooltip.hidden = true;
      const scale = wheel.deltaMode === wheel.DOM_DELTA_PIXEL ? 1 : 30;
      if (wheel.shiftKey || Math.abs(wheel.deltaX) > Math.abs(wheel.deltaY)) {
        view.pan(((wheel.deltaX || wheel.deltaY) * scale * view.span) / this.#width);
      } else {
        // A pinch arrives as a wheel with the control key, in small steps.
        const rate = wheel.ctrlKey ? 100 : 250;
        view.zoom(Math.exp((wheel.deltaY * scale) / rate), this.#timeAt(wheel.offsetX));
      }
    };
    canvas.onpointermove = (move) => {
      const item = move.buttons === 0 ? this.#itemAt(move) : undefined;
      canvas.style.cursor = item ? 'pointer' : 'grab';
      tooltip.hidden = item === undefined;
      if (item === undefined) return;
      const parts = [
        isolate(item.name),
        item.lane !== 'mark' && duration(item.duration),
        item.place,
      ];
      tooltip.textContent = parts.filter(Boolean).join(' · ');
      tooltip.style.left = '0';
      tooltip.style.left = `${Math.min(move.clientX + 12, innerWidth - tooltip.offsetWidth - 8)}px`;
      tooltip.style.top = `${move.clientY + 16}px`;
    };
    canvas.onpointerleave = () => {
      tooltip.hidden = true;
    };
  }

  /** @param {number} time */
  #xOf(time) {
    const x = ((time - this.#view.from) / this.#view.span) * this.#width;
    // Far outside, a canvas loses precision.
    return Math.min(Math.max(x, -this.#width), 2 * this.#width);
  }

  /** @param {number} x */
  #timeAt(x) {
    return this.#view.from + (x / this.#width) * this.#view.span;
  }

  /**
   * In the units of the tables.
   * @param {number} x
   */
  #unitsAt(x) {
    const { base, unit } = this.#view.recording.thread;
    return (this.#timeAt(x) - base) / unit;
  }

  /** @param {MouseEvent} pointer */
  #itemAt({ offsetX: x, offsetY: y }) {
    const table = this.#tracks.find(({ top, height }) => y >= top && y <= top + height + 1)?.table;
    if (table === undefined) return undefined;
    const after = table.rowsUpTo('start', this.#unitsAt(x));
    /** @param {Item} item */
    const distance = (item) => Math.max(this.#xOf(item.start) - x, x - this.#xOf(item.end), 0);
    return [after - 1, after]
      .filter((row) => row >= 0 && row < table.rows)
      .map((row) => new Item(table, row))
      .filter((item) => distance(item) <= REACH)
      .sort((a, b) => distance(a) - distance(b))
      .at(0);
  }

  /** @param {Surface} surface */
  #drawAxis({ pen, height, color }) {
    const { from, to, span, recording } = this.#view;
    const least = Math.max((span * GRID_SPACING) / this.#width, 0.001);
    const power = 10 ** Math.floor(Math.log10(least));
    const step = power * ([1, 2, 5].find((factor) => factor * power >= least) ?? 10);
    const first = Math.ceil(from / step);
    for (let index = 0; index * GRID_SPACING <= this.#width; index++) {
      const time = (first + index) * step;
      const x = Math.round(this.#xOf(time));
      pen.fillStyle = color('line');
      pen.fillRect(x, 0, 1, height);
      pen.fillStyle = color('faint');
      pen.fillText(moment(time + 0, step), x + 5, AXIS_HEIGHT / 2);
    }
    pen.fillStyle = color('warning');
    for (const { start, end } of recording.thread.findings) {
      if (end < from || start > to) continue;
      const x = this.#xOf(start);
      pen.fillRect(x, AXIS_HEIGHT, Math.max(this.#xOf(end) - x, 3), 3);
    }
  }

  /**
   * @param {Surface} surface
   * @param {Track} track
   * @param {Item} item
   * @param {number} left
   * @param {number} right
   */
  #drawLabel({ pen }, { top, height }, { name, place, lane }, left, right) {
    const room = right - left;
    const size = pen.measureText(name).width;
    const fitting = Math.floor((name.length * room) / size) - 2;
    if (size > room && fitting < 2) return;
    const shown = size > room ? `${name.slice(0, fitting).replace(/[\ud800-\udbff]$/, '')}…` : name;
    const full = `${isolate(name)}   ${place}`;
    const hasRoom = lane !== 'mark' && pen.measureText(full).width <= room;
    pen.fillText(hasRoom ? full : isolate(shown), left, top + height / 2 + 0.5, room);
  }

  /**
   * @param {Surface} surface
   * @param {Track} track
   * @param {Item} item
   */
  #drawSpan(surface, track, item) {
    const { pen, color } = surface;
    const left = this.#xOf(item.start);
    const size = Math.max(this.#xOf(item.end) - left - 1, LEAST_WIDTH);
    const isAsleep = item.slept > item.duration / 2;
    const isFaint = item.has('INTERNAL') || (item.isDrain && this.#view.recording.hasTasks);
    pen.fillStyle = color(isAsleep ? 'sleep' : colorNameOf(item.lane));
    pen.globalAlpha = isFaint ? 0.5 : 1;
    pen.beginPath();
    pen.roundRect(left, track.top, size, track.height, size > 8 ? 3 : 0);
    pen.fill();
    pen.globalAlpha = 1;
    if (item.has('THREW')) {
      pen.fillStyle = color('warning');
      pen.fillRect(left + size - LEAST_WIDTH, track.top, LEAST_WIDTH, track.height);
    }
    if (size < LABEL_WIDTH) return;
    const [from, to] = [Math.max(left, 0) + 5, Math.min(left + size, this.#width) - 3];
    pen.fillStyle = color('text');
    this.#drawLabel(surface, track, item, from, to);
  }

  /**
   * Where several spans share a pixel, its shade says how much of it they fill.
   * @param {Surface} surface
   * @param {Track} track
   */
  #drawSpans(surface, track) {
    const { pen, color } = surface;
    const { table } = track;
    const { base, unit } = table.thread;
    const [starts, durations] = [table.column('start'), table.column('duration')];
    const shade = color(colorNameOf(table.lane));
    /** @param {number} units */
    const endedBy = (units) =>
      countWhile(table.rows, (row) => starts[row] + durations[row] < units);
    /** @param {number} row */
    const busyBefore = (row) =>
      table.sumBefore('duration', row) -
      (table.lane === 'phase' ? table.sumBefore('amount', row) : 0);
    const pixel = this.#view.span / this.#width / unit;

    for (let row = endedBy(this.#unitsAt(0)); starts[row] <= this.#unitsAt(this.#width); ) {
      const x = Math.floor(this.#xOf(base + starts[row] * unit));
      const next = endedBy(this.#unitsAt(x + LEAST_WIDTH));
      if (next <= row + 1) {
        this.#drawSpan(surface, track, new Item(table, row++));
        continue;
      }
      const share = (busyBefore(next) - busyBefore(row)) / pixel / LEAST_WIDTH;
      pen.fillStyle = shade;
      pen.globalAlpha = 0.35 + 0.65 * Math.min(Math.max(share, 0), 1);
      pen.fillRect(x, track.top, LEAST_WIDTH, track.height);
      pen.globalAlpha = 1;
      row = next;
    }
  }

  /**
   * @param {Surface} surface
   * @param {Track} track
   */
  #drawMarks(surface, track) {
    const { pen, color } = surface;
    const { table } = track;
    const middle = track.top + track.height / 2;
    pen.fillStyle = color('mark');
    for (let row = table.rowsUpTo('start', this.#unitsAt(-REACH)); row < table.rows; ) {
      const mark = new Item(table, row);
      const x = this.#xOf(mark.start);
      if (x > this.#width + REACH) break;
      pen.fill(new Path2D(`M${x} ${middle - 5}l5 5l-5 5l-5 -5z`));
      row = Math.max(table.rowsUpTo('start', this.#unitsAt(x + 2)), row + 1);
      const right = row < table.rows ? this.#xOf(new Item(table, row).start) - 8 : this.#width;
      if (right - x > LABEL_WIDTH) this.#drawLabel(surface, track, mark, x + 8, right);
    }
  }

  /**
   * @param {Surface} surface
   * @param {Track} track
   */
  #drawMatches({ pen, color }, { table, top, height }) {
    const rows = this.#view.matches.rows.get(table) ?? [];
    const starts = table.column('start');
    /** @param {number} x */
    const before = (x) => countWhile(rows.length, (at) => starts[rows[at]] <= this.#unitsAt(x));
    pen.fillStyle = color('accent');
    for (let at = Math.max(before(0) - 1, 0); at < rows.length; ) {
      const item = new Item(table, rows[at]);
      const x = this.#xOf(item.start) - 2;
      if (x > this.#width) break;
      pen.fillRect(x, top + height - 3, this.#xOf(item.end) - x + 2, 4);
      at = Math.max(before(x + 4), at + 1);
    }
  }

  /** @param {Item} item */
  #boxOf(item) {
    const { top = 0, height = 0 } = this.#tracks.find(({ table }) => table === item.table) ?? {};
    const pad = item.lane === 'mark' ? 7 : 0;
    const left = this.#xOf(item.start) - pad;
    return {
      left,
      top,
      height,
      right: Math.max(this.#xOf(item.end) + pad - 1, left + LEAST_WIDTH),
    };
  }

  /**
   * @param {import('./subject').Group} group
   * @param {number} bottom
   */
  #boxOfGroup({ finding }, bottom) {
    const left = this.#xOf(finding.start);
    const right = Math.max(this.#xOf(finding.end), left + LEAST_WIDTH);
    const top = this.#tracks[1].top - 3;
    return { left, right, top, height: bottom - top - 3 };
  }

  /** @param {Surface} surface */
  #drawSelection({ pen, color, height }) {
    const { selected, cause, group } = this.#view;
    if (selected === undefined) return;
    const box = group ? this.#boxOfGroup(group, height) : this.#boxOf(selected);
    pen.strokeStyle = pen.fillStyle = color('text');
    pen.lineWidth = 2;
    pen.beginPath();
    pen.roundRect(box.left, box.top, box.right - box.left, box.height, 3);
    pen.stroke();
    if (cause === undefined || group || selected.isPoint) return;

    const source = this.#boxOf(cause);
    const x = Math.min(this.#xOf(selected.queuedAt ?? cause.end), source.right);
    const [toX, toY] = [box.left - 7, box.top + box.height / 2];
    // It leaves by the edge, since a line through the middle would cross out the label.
    const side = source.top > box.top ? -1 : 1;
    const y = source.top + (side > 0 ? source.height : 0);
    const bend = Math.min(Math.max((toX - x) / 2, 14), 90);
    const turnY = source.top === box.top ? y + 16 : toY;
    pen.lineWidth = 1.25;
    pen.stroke(new Path2D(`M${x} ${y}C${x} ${turnY} ${toX - bend} ${turnY} ${toX} ${toY}`));
    pen.fill(new Path2D(`M${toX} ${toY - 4}l6 4l-6 4zM${x - 3} ${y}a3 3 0 1 0 0 -0.01z`));
  }

  /** @param {Surface} surface */
  #drawHoles(surface) {
    for (const { start, end } of this.#view.recording.holes)
      hatch(surface, this.#xOf(start), this.#xOf(end), AXIS_HEIGHT + LANE_GAP);
  }

  draw() {
    const surface = prepare(canvas);
    this.#width = surface.width;
    if (surface.width === 0) return;
    this.#drawAxis(surface);
    for (const track of this.#tracks) {
      // The last track: its stripes lie over the others.
      if (track.table.lane === 'hole') this.#drawHoles(surface);
      if (track.table.lane === 'mark') this.#drawMarks(surface, track);
      else this.#drawSpans(surface, track);
      this.#drawMatches(surface, track);
    }
    this.#drawSelection(surface);
  }
}

module.exports = Timeline;
