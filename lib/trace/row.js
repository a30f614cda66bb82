'use strict';
// An event as addon/trace/rows.h gives it, with numbers turned into names.

const { native, words, KINDS, PHASES, QUEUES, TYPES } = require('../runtime/native');

const COLUMNS = native.constants.columns.split(';').slice(0, -1);
const VIAS = /** @type {('none' | 'library' | 'node' | 'pipeline')[]} */ (
  words(native.constants.vias)
);
const WIDTH = COLUMNS.length;
const Column = Object.fromEntries(
  COLUMNS.flatMap((names, index) => names.split(', ').map((name) => [name, index])),
);

/** An id or a time of 0 is not known. */
class Row {
  /**
   * @param {import('./image').TraceImage} image
   * @param {Float64Array} cells
   * @param {number} at
   */
  constructor(image, cells, at) {
    this.type = TYPES[cells[at + Column.type]];
    this.phase = PHASES[cells[at + Column.phase]];
    this.queue = QUEUES[cells[at + Column.queue]];
    this.kind = KINDS[cells[at + Column.kind]];
    this.fn = image.site(cells[at + Column.fn]);
    this.site = image.site(cells[at + Column.site]);
    this.text = cells[at + Column.text] === 0 ? '' : image.textAt(cells, at);
    /** The async id of a timer, an immediate, a request or a handle. */
    this.ticket = cells[at + Column.ticket];
    this.depth = cells[at + Column.depth];
    this.flags = cells[at + Column.flags];
    this.start = cells[at + Column.start];
    this.end = cells[at + Column.end];
    this.iteration = cells[at + Column.iteration];
    this.id = cells[at + Column.id];
    this.callback = cells[at + Column.callback];
    this.owner = cells[at + Column.owner];
    this.cause = cells[at + Column.cause];
    this.subscriber = cells[at + Column.subscriber];
    this.settler = cells[at + Column.settler];
    this.queuedAt = cells[at + Column.queuedAt];
    this.delay = cells[at + Column.delay];
    this.pattern = cells[at + Column.pattern];
    this.order = cells[at + Column.order];
    this.scope = cells[at + Column.scope];
    this.executor = cells[at + Column.executor];
    this.promise = cells[at + Column.promise];
    this.via = VIAS[cells[at + Column.via]];

    // Each of these means something only for its own type of event, or its own query.
    this.count = this.ticks = this.omittedType = cells[at + Column.count];
    this.slept =
      this.microtasks =
      this.note =
      this.queuesWereEmpty =
      this.lastIteration =
        cells[at + Column.particular];
    this.times = this.role = this.holder = cells[at + Column.times];
    this.heapSize = cells[at + Column.heapSize];
    this.isMajor = cells[at + Column.isMajor];
    this.busy = this.position = cells[at + Column.busy];
    this.marks = this.agreed = cells[at + Column.marks];
  }
}

exports.Column = Column;
exports.Row = Row;
exports.VIAS = VIAS;
exports.WIDTH = WIDTH;
