'use strict';
// The marks that an assertion is about.

const { Column, Type, WIDTH } = require('../trace/image');
const { shared } = require('../runtime/native');
const { badOption } = require('../options');
const { imageOf } = require('../trace/trace');
const { TestImage } = require('./test-image');

/**
 * @typedef {object} Found
 * @property {import('../trace/row').Row} row
 * @property {number} order
 * @property {number | undefined} drain equal for marks of one drain
 */

/** The running test's ring, without the marks of other tests. */
function currentTest() {
  /** @type {import('./run').Run | undefined} */
  const run = shared.testRun;
  const attempt = run?.currentAttempt();
  if (run === undefined || attempt === undefined) {
    throw badOption(
      'no test is being recorded here: switch on the adapter for your test runner, or pass a trace or a recorder first',
    );
  }
  /** @param {import('../trace/row').Row} row */
  function isOwn({ owner, start }) {
    if (owner === attempt?.owner) return true;
    const isOfSubtest = run?.tests.get(owner)?.name.startsWith(`${attempt?.test.name} > `);
    return start >= Number(attempt?.start) && (isOfSubtest ?? true);
  }
  return { image: new TestImage(run, attempt.ring.recorder.snapshot()), isOwn };
}

/**
 * @param {import('../runtime/addon').Untyped} source a trace, a recorder, or nothing for the running test
 * @param {string[]} labels
 */
function findMarks(source, labels) {
  const { image, isOwn } =
    source === undefined
      ? currentTest()
      : { image: imageOf(source.snapshot?.() ?? source), isOwn: () => true };
  /** @type {Map<string, Found>} */
  const found = new Map();
  /** @type {Set<string>} */
  const others = new Set();
  /** @type {number[]} By depth, the latest drain. 0 is one that began before the trace. */
  const drains = [];
  let order = 0;

  for (let chunk = image.facts.firstChunk; chunk < image.facts.chunks; chunk++) {
    const cells = image.cellsOfChunk(chunk, ['ticks', 'microtasks', 'mark']);
    for (let at = 0; at < cells.length; at += WIDTH) {
      const depth = cells[at + Column.depth];
      drains.length = depth;
      order++;
      if (cells[at + Column.type] !== Type.mark) {
        drains[depth] = order;
        continue;
      }
      const row = image.rowAt(cells, at);
      if (!isOwn(row)) continue;
      const drain = row.queue === null ? undefined : (drains.findLast(Boolean) ?? 0);
      if (labels.includes(row.text)) found.set(row.text, { row, order, drain });
      else others.add(row.text);
    }
  }
  return { image, found, others };
}

module.exports = { findMarks };
