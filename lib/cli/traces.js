'use strict';
// The traces that a FILE operand stands for: one file, or all those under a folder.

const fs = require('node:fs');
const { constants } = require('node:os');
const path = require('node:path');
const { text } = require('../options');
const { pidOfRing } = require('../files/rings');
const { safe, titleOfThread } = require('../report/words');
const { native } = require('../runtime/native');
const { completerAmong } = require('../trace/labels');
const { SLICE_OPTIONS } = require('../trace/slice');
const { imageOf, loadTrace } = require('../trace/trace');

/**
 * @typedef {{ file: string, trace: import('..').Trace }} Loaded
 * @typedef {import('..').SliceOptions & { follow?: string }} Narrowing
 */

const NARROWING_FLAGS = { ...SLICE_OPTIONS, follow: text };

/**
 * Oldest first, since names begin with the time.
 * @param {string} folder
 * @returns {string[]}
 */
function filesUnder(folder) {
  return fs
    .readdirSync(folder, { withFileTypes: true })
    .sort((a, b) => (a.name < b.name ? -1 : 1))
    .flatMap((entry) => {
      const file = path.join(folder, entry.name);
      if (entry.isDirectory()) return entry.name === 'node_modules' ? [] : filesUnder(file);
      return entry.name.endsWith('.looptrace') ? [file] : [];
    });
}

/** @type {Record<string, 'jsonl' | 'perfetto' | 'html' | undefined>} */
const EXTENSIONS = { '.jsonl': 'jsonl', '.json': 'perfetto', '.html': 'html', '.htm': 'html' };

/**
 * The export that a file's name asks for, if any.
 * @param {string} file
 */
const formatOfName = (file) => EXTENSIONS[path.extname(file).toLowerCase()];

/** @param {string} line */
const warn = (line) => process.stderr.write(`looptrace: ${safe(line)}\n`);

/**
 * Loads one at a time, and skips what cannot be read.
 * @param {string[]} files
 * @param {(line: string) => void} [complain]
 * @returns {Generator<Loaded>}
 */
function* loadEach(files, complain) {
  for (const file of files) {
    let trace;
    try {
      trace = loadTrace(file);
    } catch (error) {
      complain?.(`skipped: ${/** @type {Error} */ (error).message}`);
      continue;
    }
    yield { file, trace };
  }
}

/** @param {string} operand */
const isFolder = (operand) => fs.statSync(operand, { throwIfNoEntry: false })?.isDirectory();

/**
 * @param {string} operand
 * @returns {Generator<Loaded>}
 */
function* tracesAt(operand) {
  if (!isFolder(operand)) {
    yield { file: operand, trace: loadTrace(operand) };
    return;
  }
  let count = 0;
  for (const loaded of loadEach(filesUnder(operand), warn)) {
    count++;
    yield loaded;
  }
  if (count === 0) throw new Error(`${operand} holds no trace files`);
}

/**
 * A process cannot write down the signal that kills it, so its parent does.
 * @param {string} folder
 * @param {number | undefined} pid
 * @param {NodeJS.Signals} signal
 */
function noteSignal(folder, pid, signal) {
  for (const file of filesUnder(folder))
    if (pidOfRing(file) === pid) native.noteSignal(file, constants.signals[signal]);
}

/** @param {unknown} error */
const isMissingMark = (error) => Object(error).code === 'ERR_LOOPTRACE_NO_SUCH_MARK';

/**
 * Gives the label that is meant in each trace.
 * @param {string} operand
 * @param {string} part
 * @returns {(trace: import('..').Trace) => string}
 */
function completerOf(operand, part) {
  const files = isFolder(operand) ? filesUnder(operand) : [];
  const images = loadEach(files.length > 1 ? files : []).map(({ trace }) => imageOf(trace));
  const complete = completerAmong(images, part);
  return (trace) => complete(imageOf(trace));
}

/**
 * The traces, narrowed as the flags ask. Under a folder, a label picks those that have it.
 * @param {string} operand
 * @param {Narrowing} narrowing
 * @returns {Generator<Loaded>}
 */
function* slicesAt(operand, { follow, ...slicing }) {
  const [followed, marked] = [follow, slicing.mark].map((part) =>
    part === undefined ? undefined : completerOf(operand, part),
  );
  /** @type {Map<string, Error>} */
  const ambiguities = new Map();
  let failure;
  let count = 0;
  for (const { file, trace } of tracesAt(operand)) {
    try {
      const view = followed ? trace.follow(followed(trace)) : trace;
      if (marked) slicing.mark = marked(trace);
      yield { file, trace: Object.keys(slicing).length > 0 ? view.slice(slicing) : view };
      count++;
    } catch (error) {
      if (Object(error).isAmbiguous) ambiguities.set(file, /** @type {Error} */ (error));
      else if (isMissingMark(error)) failure = error;
      else throw error;
    }
  }
  if (count === 0) throw [...ambiguities.values()].at(-1) ?? failure;
  for (const [file, { message }] of ambiguities) warn(`skipped ${file}: ${message}`);
}

/**
 * Relative, if it lies under the working folder.
 * @param {string} file
 */
function nearPath(file) {
  const near = path.relative(process.cwd(), file);
  return near.startsWith('..') ? file : near;
}

/**
 * As `trace.format` does, with the file's name in the commands that it suggests.
 * @param {import('..').Trace} trace
 * @param {string} file
 * @param {import('..').FormatOptions} options
 */
const formatFile = (trace, file, options) =>
  require('../report/text').formatTrace(imageOf(trace), trace.damage, options, nearPath(file));

/**
 * The finding about what still held the loop when the trace ended.
 * @param {import('..').Trace} trace
 */
function holderOf(trace) {
  const { end } = imageOf(trace).facts;
  return trace
    .findings()
    .find((each) => each.end >= end && ['starvation', 'blocking'].includes(each.kind));
}

/** @param {import('..').Trace} trace */
const titleOf = ({ info }) => titleOfThread(info);

module.exports = {
  NARROWING_FLAGS,
  completerOf,
  filesUnder,
  formatFile,
  formatOfName,
  holderOf,
  isFolder,
  isMissingMark,
  loadEach,
  nearPath,
  noteSignal,
  slicesAt,
  titleOf,
  tracesAt,
  warn,
};
