'use strict';
// The public API. Only what `mark` and `where` need is loaded before it is asked for.

const { native, shared, PHASES, QUEUES, Slot } = require('./native');

const { slots } = shared;
const { recording: RECORDING, iteration: ITERATION, phase: PHASE } = Slot;
const { queue: QUEUE, unsure: UNSURE } = Slot;
const writeMark = native.mark;

/** @type {typeof import('.').start} */
function start(options) {
  const { checkOptions, START_OPTIONS } = require('./options');
  return require('./recorder').startRecorder(checkOptions(options, START_OPTIONS));
}

/** @type {typeof import('.').record} */
function record(fn, options) {
  return require('./record').record(fn, options);
}

/**
 * A label that throws must not make a traced program differ from an untraced one.
 * @param {unknown} label
 */
function textOf(label) {
  try {
    return String(label);
  } catch {
    return `[${typeof label}]`;
  }
}

/** @type {typeof import('.').mark} */
function mark(label) {
  if (slots[RECORDING] !== 0) writeMark(typeof label === 'string' ? label : textOf(label));
}

/** @type {typeof import('.').where} */
function where() {
  if (slots[RECORDING] === 0) return null;
  const isUnseen = slots[UNSURE] !== 0 && native.isInUnseenMicrotask();
  return {
    iteration: slots[ITERATION],
    phase: PHASES[slots[PHASE]],
    queue: isUnseen ? 'microtask' : QUEUES[slots[QUEUE]],
  };
}

/** @type {typeof import('.').load} */
function load(path) {
  return require('./trace').loadTrace(path);
}

/** @type {typeof import('.').diff} */
function diff(a, b) {
  const { imageOf } = require('./trace');
  return require('./report/diff').diff(imageOf(a), imageOf(b));
}

module.exports = { start, record, mark, where, load, diff };
