'use strict';
// Says where two runs first part, and whether the order there could have been otherwise.

const { eventAt } = require('../trace/events');
const { WIDTH } = require('../trace/image');
const { native, Code } = require('../runtime/native');
const { explain } = require('./why');
const { phraseOf, placeOf, quote } = require('./words');

/** @typedef {import('../trace/image').TraceImage} TraceImage */

/**
 * @param {TraceImage} image
 * @param {Float64Array} cells
 */
function sideOf(image, cells) {
  const steps = image
    .rowsOf(cells)
    .map((row, index) => ({
      role: row.role,
      order: row.position,
      name: row.type === 'mark' ? quote(row.text) : phraseOf(row, image.info.cwd),
      // In a run of like steps, the first that differs.
      row: { ...row, id: row.id + row.agreed },
      event: eventAt(image, cells, index * WIDTH),
    }))
    .sort((a, b) => a.order - b.order);
  /** @param {number} role */
  const withRole = (role) => steps.filter((step) => step.role === role);
  const [here] = withRole(Code.DIFF_HERE);
  const [counterpart] = withRole(Code.DIFF_COUNTERPART);
  return {
    image,
    before: withRole(Code.DIFF_BEFORE),
    here,
    after: withRole(Code.DIFF_AFTER),
    counterpart,
  };
}

/** @typedef {ReturnType<typeof sideOf>} Side */

/**
 * @param {Side[]} sides
 * @returns {Pick<import('..').Difference, 'verdict' | 'explanation'>}
 */
function explainSides(sides) {
  const answers = sides.flatMap(({ image, here, counterpart }, index) =>
    here && counterpart
      ? [{ run: index ? 'second' : 'first', ...explain(image, here, counterpart) }]
      : [],
  );
  if (answers.length === 0) {
    return {
      verdict: 'unknown',
      explanation:
        'Neither run has the other one’s step later on, so they differ in what ran and not just in order.',
    };
  }
  const { run, verdict, explanation } =
    answers.find((answer) => answer.verdict === 'race') ?? answers[0];
  const caveat =
    verdict === 'guaranteed'
      ? '\nSo the runs did not race here: they queued different work, or in another order.'
      : '';
  return { verdict, explanation: `In the ${run} run, ${explanation}${caveat}` };
}

/**
 * @param {string} sign
 * @param {Side} side
 */
function linesFrom(sign, { here, after }) {
  if (!here) return [`${sign} (the trace ends)`];
  return [here, ...after].map(({ name, row }) => `${sign} ${name}, in ${placeOf(row)}`);
}

/**
 * @param {TraceImage} imageA
 * @param {TraceImage} imageB
 * @returns {import('..').Difference | null}
 */
function diff(imageA, imageB) {
  const cells = native.diff(imageA.handle, imageB.handle);
  if (cells.a.length + cells.b.length === 0) return null;
  const [a, b] = [sideOf(imageA, cells.a), sideOf(imageB, cells.b)];
  const { verdict, explanation } =
    imageA.facts.dropped + imageB.facts.dropped > 0 && a.before.length === 0
      ? {
          verdict: /** @type {const} */ ('unknown'),
          explanation: 'Events were dropped, so the traces do not begin at the same point.',
        }
      : explainSides([a, b]);
  const context = a.before.map(({ name }) => `  ${name}`);
  const heading = `The runs part ${context.length > 0 ? 'here' : 'at their first step'} (- first, + second):`;
  const message = [
    heading,
    ...context,
    ...linesFrom('-', a),
    ...linesFrom('+', b),
    '',
    explanation,
  ].join('\n');
  return { a: a.here?.event ?? null, b: b.here?.event ?? null, verdict, explanation, message };
}

module.exports = { diff };
