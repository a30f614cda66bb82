'use strict';
// The requests and jobs of a trace, and the view of one. addon/trace/jobs.c says what belongs to which.

const { badOption } = require('../options');
const { countWhile } = require('../bisect');
const { native, numbered, words } = require('../runtime/native');
const { Image, WHOLE } = require('./image');
const { findMark, isStepId } = require('./labels');
const { stepsOf } = require('./steps');

// The trace's clock is this coarse.
const MARGIN = 0.002;

/**
 * @typedef {import('./image').TraceImage} TraceImage
 *
 * @typedef {object} Job
 * @property {number} number
 * @property {number} firstId of its first callback or task
 * @property {number} start
 * @property {number} end
 * @property {boolean} isRequest
 * @property {boolean} isCut its start is not in the trace
 * @property {boolean} isScript
 * @property {boolean} isAbandoned its connection closed before it was answered
 * @property {number} answeredAt or when it was abandoned, or 0
 * @property {number} status or 0
 * @property {string} title as in "GET /orders", or empty
 * @property {import('../runtime/addon').Site | undefined} fn
 */

class Jobs {
  #image;
  #records;
  #field;
  #width;

  /** @param {TraceImage} image a whole trace */
  constructor(image) {
    const { fields, records, stretches } = native.findJobs(image.handle);
    this.#image = image;
    this.#records = new Float64Array(records);
    this.#field = numbered(words(fields));
    this.#width = words(fields).length;
    this.stretches = new Float64Array(stretches);
    this.count = this.#records.length / this.#width;
  }

  /**
   * How many stretches begin at or before a step.
   * @param {number} id
   */
  #upTo(id) {
    return countWhile(this.stretches.length / 2, (index) => this.stretches[2 * index] <= id);
  }

  /**
   * The number of a step's job, or 0.
   * @param {number} id
   */
  numberOf(id) {
    const after = this.#upTo(id);
    return id === 0 || after === 0 ? 0 : this.stretches[2 * after - 1];
  }

  /**
   * The first later step that is of another job.
   * @param {number} id
   */
  endOfStretch(id) {
    return this.stretches[2 * this.#upTo(id)] ?? Number.POSITIVE_INFINITY;
  }

  /**
   * @param {number} number
   * @param {string} field
   */
  #read(number, field) {
    return this.#records[(number - 1) * this.#width + this.#field[field]];
  }

  /**
   * @param {number} number
   * @returns {Job}
   */
  get(number) {
    const read = (/** @type {string} */ field) => this.#read(number, field);
    return {
      number,
      firstId: read('firstId'),
      start: read('start'),
      end: read('end'),
      isRequest: read('isRequest') !== 0,
      isCut: read('isCut') !== 0,
      isScript: read('isScript') !== 0,
      isAbandoned: read('isAbandoned') !== 0,
      answeredAt: read('answeredAt'),
      status: read('status'),
      title: this.#image.bytes.toString('utf8', read('text'), read('text') + read('textLength')),
      fn: this.#image.site(read('fn')),
    };
  }

  /** @param {number} id of a step */
  around(id) {
    const number = this.numberOf(id);
    return number === 0 ? undefined : this.get(number);
  }

  /**
   * The last request with this method and path, or this path.
   * @param {string} title
   */
  titled(title) {
    for (let number = this.count; number > 0; number--) {
      if (this.#read(number, 'textLength') === 0) continue;
      const job = this.get(number);
      if (job.title === title || job.title.endsWith(` ${title}`)) return job;
    }
    return undefined;
  }

  /**
   * The numbers of those that began in a stretch of time, slowest first.
   * @param {{ start: number, end: number }} stretch
   */
  requestsIn({ start, end }) {
    /** @type {{ number: number, time: number, isOpen: boolean }[]} */
    const requests = [];
    for (let number = 1; number <= this.count; number++) {
      const began = this.#read(number, 'start');
      if (this.#read(number, 'isRequest') === 0 || began < start || began > end) continue;
      const until = this.#read(number, 'answeredAt');
      requests.push({ number, time: (until || this.#image.facts.end) - began, isOpen: !until });
    }
    return requests.sort((a, b) => b.time - a.time);
  }
}

/** @type {WeakMap<object, Jobs>} */
const cache = new WeakMap();

/** @param {TraceImage} image */
const jobsOf = ({ context }) => cache.getOrInsertComputed(context, () => new Jobs(context));

/**
 * Lets the addon's sinks tell each step's job.
 * @param {TraceImage} image
 */
function attachJobs(image) {
  native.useJobs(image.handle, jobsOf(image).stretches);
}

/**
 * @param {TraceImage} view a slice
 * @param {Job} job
 */
function showOnly(view, job) {
  attachJobs(view);
  native.followJob(view.handle, job.number);
  view.followed = job;
  return view;
}

/**
 * @param {TraceImage} image
 * @param {{ start: number, end: number }} stretch
 */
const sliceOver = ({ bytes, context }, { start, end }) =>
  new Image(bytes, { ...WHOLE, from: start - MARGIN, to: end + MARGIN }, context);

/**
 * @param {TraceImage} image
 * @param {Job} job
 */
function viewOf(image, job) {
  // A request that has had no answer lasts for as long as the trace.
  const end = job.isRequest && !job.answeredAt ? image.context.facts.end : job.end;
  return showOnly(sliceOver(image, { start: job.start, end }), job);
}

/**
 * @param {TraceImage} image
 * @param {string} label of a mark, a request's title or path, or as in "#12" the id of a step
 */
function follow(image, label) {
  if (image.detail === 'drains')
    throw badOption('following needs a trace at tasks or stacks detail, and this one is at drains');
  const jobs = jobsOf(image);
  const isNoMark = typeof label === 'string' && !image.lastMark(label);
  const isId = isNoMark && isStepId(label);
  const step = isId ? stepsOf(image.context).get(Number(label.slice(1))) : undefined;
  const job = (isNoMark && jobs.titled(label)) || jobs.around((step ?? findMark(image, label)).id);
  if (job === undefined) throw new Error('the trace does not say what that mark was made in');
  return viewOf(image, job);
}

module.exports = { attachJobs, follow, jobsOf, showOnly, sliceOver, viewOf };
