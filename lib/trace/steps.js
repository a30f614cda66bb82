'use strict';
// Looks up one callback or task by its id. A chunk is decoded when it is first needed.

const { Column, WIDTH } = require('./image');
const { native, Code } = require('../runtime/native');

const { id: ID, count: COUNT } = Column;
const CACHED_CHUNKS = 32;

/**
 * One callback or task. `run` is the id of the first of the like steps that it was recorded with.
 * @typedef {import('./row').Row & { run: number }} Step
 */

class Steps {
  /** How often a chunk has been decoded. */
  decoded = 0;
  #image;
  /** @type {Map<number, Float64Array>} */
  #chunks = new Map();
  /** @type {Float64Array} */
  #latest = new Float64Array(0);

  /** @param {import('./image').TraceImage} image */
  constructor(image) {
    this.#image = image;
  }

  /** @param {number} chunk */
  #cellsOf(chunk) {
    this.decoded += Number(!this.#chunks.has(chunk));
    const cells = this.#chunks.get(chunk) ?? this.#image.cellsOfChunk(chunk, ['callback', 'task']);
    this.#chunks.delete(chunk);
    this.#chunks.set(chunk, cells);
    if (this.#chunks.size > CACHED_CHUNKS) this.#chunks.delete([...this.#chunks.keys()][0]);
    return cells;
  }

  /**
   * Where in the cells a step's row begins, or -1.
   * @param {Float64Array} cells
   * @param {number} id
   */
  #search(cells, id) {
    let low = 0;
    for (let high = cells.length / WIDTH; high - low > 1; ) {
      const middle = (low + high) >>> 1;
      if (cells[middle * WIDTH + ID] <= id) low = middle;
      else high = middle;
    }
    const offset = id - cells[low * WIDTH + ID];
    if (!(offset >= 0 && offset < cells[low * WIDTH + COUNT])) return -1;
    this.#latest = cells;
    return low * WIDTH;
  }

  /**
   * The same in the whole trace. The cells are then the latest.
   * @param {number} id
   */
  #find(id) {
    const near = this.#search(this.#latest, id);
    if (near !== -1 || id === 0) return near;
    const chunk = native.chunkOf(this.#image.handle, id);
    const at = this.#search(this.#cellsOf(chunk), id);
    // A step that began in an overwritten chunk may still be open in the next.
    return at === -1 ? this.#search(this.#cellsOf(chunk + 1), id) : at;
  }

  /**
   * `undefined` for an id that is 0, or that the trace no longer holds.
   * @param {number} id
   */
  get(id) {
    const at = this.#find(id);
    if (at === -1) return undefined;
    const step = /** @type {Step} */ (this.#image.rowAt(this.#latest, at));
    const offset = id - step.id;
    step.run = step.id;
    step.id = id;
    if (step.pattern & Code.CAUSE_ADVANCES) step.cause += offset;
    if (step.pattern & Code.SUBSCRIBER_ADVANCES) step.subscriber += offset;
    if (step.pattern & Code.SETTLER_ADVANCES) step.settler += offset;
    // Nothing is its own cause, whatever a damaged file says.
    if (step.cause >= id) step.cause = 0;
    if (step.subscriber >= id) step.subscriber = 0;
    if (step.settler >= id) step.settler = 0;
    return step;
  }

  /**
   * Follows a long line of steps back without making an object of each. It stops short of `floor`,
   * and at a run of like steps.
   * @param {number} start
   * @param {number} floor
   * @param {(cells: Float64Array, at: number) => number} nextOf the id to go on to, or 0
   */
  stride(start, floor, nextOf) {
    let id = start;
    for (let at = this.#find(id); at !== -1 && this.#latest[at + COUNT] === 1; ) {
      const next = nextOf(this.#latest, at);
      if (next <= floor || next >= id) break;
      at = this.#find(next);
      if (at !== -1) id = next;
    }
    return id;
  }

  /**
   * The earliest step of the same run that `step` descends from one link at a time, without
   * passing `floor`. This crosses a chain of a million steps at once.
   * @param {Step} step
   * @param {number} [floor]
   */
  skipRun(step, floor = 0) {
    const link = step.id - step.cause;
    if (!(step.pattern & Code.CAUSE_ADVANCES) || step.cause < Math.max(step.run, floor))
      return step;
    const links = Math.floor((step.id - Math.max(step.run, floor)) / link);
    return this.get(step.id - links * link) ?? step;
  }
}

/** @type {WeakMap<object, Steps>} */
const cache = new WeakMap();

/** @param {import('./image').TraceImage} image */
const stepsOf = (image) => cache.getOrInsertComputed(image, () => new Steps(image));

module.exports = { stepsOf };
