'use strict';
// The two races that people most often take for an order: between two completions, and between an
// immediate and a timer with no delay. The timeline and the page point them out unasked.

const { graphOf, judge } = require('../order/judge');
const { Flag } = require('../runtime/native');
const { Trait, is } = require('../trace/kinds');

/** @typedef {import('../trace/row').Row} Row */

const VISITS = 5000;

/** @param {Row} row */
const isCompletion = (row) => is(row, Trait.IO) && !is(row, Trait.SERVICE);

/**
 * @param {Row} a
 * @param {Row} b
 */
function lookOrdered(a, b) {
  if (isCompletion(a) !== isCompletion(b) || a.cause === 0 || b.cause === 0) return false;
  if (isCompletion(a)) return a.site?.line !== b.site?.line || a.site?.file !== b.site?.file;
  return a.cause === b.cause && a.kind !== b.kind;
}

/**
 * @param {import('../trace/image').TraceImage} image
 * @param {Row[]} rows of the timeline
 * @returns {Map<Row, Row>} for a callback, the one before it that it raced
 */
function racesAmong(image, rows) {
  const races = new Map();
  /** @type {Row | undefined} */
  let previous;
  for (const row of rows) {
    const isSoon = row.kind === 'immediate' || (row.kind === 'timeout' && row.delay <= 1);
    if (row.type !== 'callback' || row.flags & Flag.INTERNAL || !(isSoon || isCompletion(row)))
      continue;
    if (
      previous &&
      row.times === 1 &&
      lookOrdered(previous, row) &&
      judge(graphOf(image), previous, row, VISITS).verdict === 'race'
    )
      races.set(row, previous);
    previous = row.times === 1 ? row : undefined;
  }
  return races;
}

module.exports = { racesAmong };
