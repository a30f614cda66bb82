'use strict';
// Looks up one callback or task by its id. A chunk is decoded when it is first needed.

const { Column, WIDTH } = require('./image');
const { native, Code, KINDS } = require('../runtime/native');

const CACHED_CHUNKS = 8;

/**
 * One callback or task. `run` is the id of the first of the like steps that it was recorded with.
 * @typedef {import('./row').Row & { run: number }} Step
 */

/**
 * The jobs, one for each input, of the Promise.all or Promise.race calls that one step made on one
 * line. A trace does not say which call a job belongs to.
 * @typedef {{ ids: number[], areOfOneCall: boolean }} Inputs
 */

/** @param {import('./row').Row} row */
const lineOf = ({ site }) => `${site?.file}:${site?.line}:${site?.column}`;

/** @param {Step} job */
const callOf = (job) => `${job.kind} ${job.subscriber} ${lineOf(job)}`;

class Steps {
  /** @type {Map<string, Inputs> | undefined} */
  #inputs;
  /** @type {Map<string, Set<number>> | undefined} */
  #tickets;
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

  #indexInputs() {
    const combinators = [KINDS.indexOf('all'), KINDS.indexOf('race')];
    /** @type {Map<string, Inputs>} */
    const calls = new Map();
    /** @type {Map<number, Inputs>} */
    const callOfJob = new Map();
    /** @type {Set<number>} */
    const settlers = new Set();
    for (let chunk = this.#image.facts.firstChunk; chunk < this.#image.facts.chunks; chunk++) {
      const cells = this.#cellsOf(chunk);
      for (let at = 0; at < cells.length; at += WIDTH) {
        if (callOfJob.has(cells[at + Column.settler])) settlers.add(cells[at + Column.settler]);
        if (!combinators.includes(cells[at + Column.kind])) continue;
        for (let offset = 0; offset < cells[at + Column.count]; offset++) {
          const job = this.#find(cells, cells[at + Column.id] + offset);
          if (job === undefined) continue;
          const call = calls.get(callOf(job)) ?? { ids: [], areOfOneCall: job.site !== undefined };
          call.ids.push(job.id);
          calls.set(callOf(job), call);
          callOfJob.set(job.id, call);
        }
      }
    }
    // One Promise.all is settled once, by the last of its jobs.
    for (const [id, call] of callOfJob)
      if (settlers.has(id) && id !== call.ids.at(-1)) call.areOfOneCall = false;
    return calls;
  }

  /**
   * @param {Step} job
   * @returns {Inputs}
   */
  inputsBeside(job) {
    this.#inputs ??= this.#indexInputs();
    return this.#inputs.get(callOf(job)) ?? { ids: [job.id], areOfOneCall: false };
  }

  #indexSockets() {
    const kinds = [KINDS.indexOf('connect'), KINDS.indexOf('read'), KINDS.indexOf('close')];
    /** @type {Map<string, Set<number>>} */
    const tickets = new Map();
    for (let chunk = this.#image.facts.firstChunk; chunk < this.#image.facts.chunks; chunk++) {
      const cells = this.#cellsOf(chunk);
      for (let at = 0; at < cells.length; at += WIDTH) {
        if (!kinds.includes(cells[at + Column.kind])) continue;
        const line = lineOf(this.#image.rowAt(cells, at));
        tickets.set(line, (tickets.get(line) ?? new Set()).add(cells[at + Column.ticket]));
      }
    }
    return tickets;
  }

  /**
   * A trace does not tie a connect to its socket, but a line may have made just one of each.
   * @param {Step} connect
   * @param {Step} read
   */
  areOfOneSocket(connect, read) {
    if (connect.site === undefined || connect.site !== read.site) return false;
    if (read.cause === 0 || read.ticket > connect.ticket || this.#image.facts.dropped) return false;
    this.#tickets ??= this.#indexSockets();
    return this.#tickets.get(lineOf(read))?.size === 2;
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
