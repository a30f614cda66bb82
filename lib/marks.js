'use strict';
// `mark` and `where`. They are called whether or not anything records, so they load little.

const { native, shared, PHASES, QUEUES, Slot } = require('./runtime/native');

const { slots } = shared;
const { recording: RECORDING, iteration: ITERATION, phase: PHASE } = Slot;
const { queue: QUEUE, unsure: UNSURE } = Slot;
const writeMark = native.mark;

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

module.exports = { mark, where };
