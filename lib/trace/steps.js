'use strict';
// Looks up one callback or task by its id. A chunk is decoded when it is first needed.

const { Column, WIDTH } = require('./image');
const { native, Code } = require('../runtime/native');

const CACHED_CHUNKS = 8;

/**
 * One callback or task. `run` is the id of the first of the like steps that it was recorded with.
 * @typedef {import('./row').Row & { run: number }} Step
 */

class Steps {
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
    const cells = this.#chunks.get(chunk) ?? this.#image.cellsOfChunk(chunk, ['callback', 'task']);
    this.#chunks.delete(chunk);
    this.#chunks.set(chunk, cells);
    if (this.#chunks.size > CACHED_CHUNKS) this.#chunks.delete([...this.#chunks.keys()][0]);
    return cells;
  }

  /**
   * @param {Float64Array} cells
   * @param {number} id
   * @returns {Step | undefined}
   */
  #find(cells, id) {
    let low = 0;
    for (let high = cells.length / WIDTH; high - low > 1; ) {
      const middle = (low + high) >>> 1;
      if (cells[middle * WIDTH + Column.id] <= id) low = middle;
      else high = middle;
    }
    const offset = id - cells[low * WIDTH + Column.id];
    if (!(offset >= 0 && offset < cells[low * WIDTH + Column.count])) return undefined;

    this.#latest = cells;
    const step = /** @type {Step} */ (this.#image.rowAt(cells, low * WIDTH));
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
   * `undefined` for an id that is 0, or that the trace no longer holds.
   * @param {number} id
   */
  get(id) {
    if (id === 0) return undefined;
    const near = this.#find(this.#latest, id);
    if (near) return near;
    const chunk = native.chunkOf(this.#image.handle, id);
    // A step that began in an overwritten chunk may still be open in the next.
    return this.#find(this.#cellsOf(chunk), id) ?? this.#find(this.#cellsOf(chunk + 1), id);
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
function stepsOf(image) {
  const steps = cache.get(image) ?? new Steps(image);
  cache.set(image, steps);
  return steps;
}

module.exports = { stepsOf };
