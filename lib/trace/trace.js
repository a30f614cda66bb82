'use strict';
// The Trace that users hold, and its way to and from a file.

const fs = require('node:fs');
const { endingOf } = require('./ending');
const { eventsOf, marksOf } = require('./events');
const keepingRegExpStatics = require('../hooks/regexp-statics');
const { Image } = require('./image');
const { native } = require('../runtime/native');
const { badOption, checkOptions, show, truth, wholeNumber } = require('../options');

const FORMAT_OPTIONS = { color: truth, all: truth, limit: wholeNumber(1) };
const HEADER_ROOM = 1024 * 1024;
// A symbol, so that the traces of one copy of lib/ work with another; Jest makes many.
const IMAGE = Symbol.for('looptrace.image');

/** @typedef {import('..').Trace} PublicTrace */

/** @param {import('./image').TraceImage} image */
function describeDamage({ facts: { damaged, missing, about, expectsBoard, ending } }) {
  /** @param {number} count */
  const chunks = (count) => `${count} chunk${count === 1 ? '' : 's'}`;
  const parts = [
    damaged > 0 && `skipped ${chunks(damaged)} with damaged bytes`,
    missing > 0 && `the file is truncated: ${chunks(missing)} missing`,
    expectsBoard && !ending && 'the part that says how it ended is cut or damaged',
    about === '' && 'skipped damaged parts of the header',
  ];
  return parts.filter(Boolean).join('; ') || null;
}

/** @implements {PublicTrace} */
class Trace {
  #image;

  /** @param {import('./image').TraceImage} image */
  constructor(image) {
    this.#image = image;
    /** @readonly */
    this.detail = image.detail;
    /** @readonly */
    this.dropped = image.facts.dropped;
    /** @readonly */
    this.damage = describeDamage(image);
    /** @readonly */
    this.info = image.info;
    /** @readonly */
    this.ending = endingOf(image);
  }

  get [IMAGE]() {
    return this.#image;
  }

  marks() {
    return marksOf(this.#image);
  }

  events() {
    return eventsOf(this.#image);
  }

  /** @param {import('..').FormatOptions} [options] */
  format(options) {
    return keepingRegExpStatics(() => {
      const checked = checkOptions(options, FORMAT_OPTIONS);
      return require('../report/text').formatTrace(this.#image, this.damage, checked);
    });
  }

  summary() {
    return keepingRegExpStatics(() => require('../report/summary').summaryOf(this.#image));
  }

  findings() {
    return keepingRegExpStatics(() => require('../report/findings').findingsOf(this.#image));
  }

  pending() {
    return keepingRegExpStatics(() => require('../report/pending').pendingOf(this.#image));
  }

  /**
   * @param {string} a
   * @param {string} b
   */
  why(a, b) {
    return keepingRegExpStatics(() => require('../report/why').why(this.#image, a, b));
  }

  /** @param {import('..').SliceOptions} options */
  slice(options) {
    return keepingRegExpStatics(() => new Trace(require('./slice').slice(this.#image, options)));
  }

  /** @param {string} label */
  follow(label) {
    return keepingRegExpStatics(() => new Trace(require('./jobs').follow(this.#image, label)));
  }

  /** @param {string | URL} path */
  save(path) {
    if (this.#image.isSlice)
      throw new Error('a slice cannot be saved; save the trace that it is from');
    // Cutting a mapped file short would end its process with SIGBUS.
    const existing = fs.statSync(path, { throwIfNoEntry: false });
    if (existing?.isFile() && native.isLive(fs.realpathSync(path)))
      throw new Error(`cannot save to ${path}: a recorder is writing to it`);
    fs.writeFileSync(path, this.#image.bytes, { mode: 0o600 });
  }
}

/**
 * @param {unknown} trace
 * @returns {import('./image').TraceImage}
 */
function imageOf(trace) {
  const image = Object(trace)[IMAGE];
  if (image === undefined) throw badOption(`expected a trace, not ${show(trace)}`);
  return image;
}

/** @param {Buffer} bytes */
const openTrace = (bytes) => new Trace(new Image(bytes));

/** @param {number} fd */
function readBytes(fd) {
  const stats = fs.fstatSync(fd);
  // A pipe, as in `show <(zcat trace.gz)`. The copy is aligned as the addon needs.
  if (stats.isFIFO()) return Buffer.from(new Uint8Array(fs.readFileSync(fd)).buffer);
  const bytes = Buffer.alloc(Math.min(stats.size, native.constants.maxRing + HEADER_ROOM));
  native.readFile(fd, bytes);
  return bytes;
}

/** @param {number} fd */
const readTrace = (fd) => openTrace(readBytes(fd));

/** @param {string | URL} path */
function loadTrace(path) {
  try {
    const fd = fs.openSync(path, 'r');
    try {
      return readTrace(fd);
    } finally {
      fs.closeSync(fd);
    }
  } catch (cause) {
    const { code, message } = /** @type {NodeJS.ErrnoException} */ (cause);
    const reason =
      code === 'ENOENT'
        ? 'no such file'
        : code === 'EISDIR'
          ? 'it is a folder; name one of its files'
          : message;
    const text =
      code === 'ERR_LOOPTRACE_BAD_FILE' ? `${path} ${message}` : `cannot read ${path}: ${reason}`;
    throw Object.assign(new Error(text, { cause }), { code });
  }
}

module.exports = { imageOf, loadTrace, openTrace, readTrace };
