'use strict';
// `looptrace/assert`: assertions on the order of marks, whose failures say why it was otherwise.

const { AssertionError } = require('node:assert');
const { PHASES } = require('../runtime/native');
const { badOption, checkValue, oneOf, show } = require('../options');
const { stepsOf } = require('../trace/steps');
const { explain } = require('../report/why');
const { phraseOf, placeOf, plural, quote } = require('../report/words');
const { findMarks } = require('./marks');

const LABELS_LISTED = 10;
const PLACES = oneOf([
  ...PHASES.filter((phase) => phase !== 'unknown'),
  'tick',
  'microtask',
  'callback',
]);

/** @typedef {import('./marks').Found & { name: string, label: string }} Point */

/**
 * @param {Function} assertion
 * @param {string} message
 * @param {unknown} actual
 * @param {unknown} expected
 */
const failure = (assertion, message, actual, expected) =>
  new AssertionError({
    message,
    actual,
    expected,
    operator: assertion.name,
    stackStartFn: assertion,
  });

/**
 * @param {unknown[]} args
 * @returns {[unknown, unknown[]]} the trace or recorder, if there is one, and the rest
 */
function splitSource(args) {
  const hasSource = typeof args[0] === 'object' && args[0] !== null && !Array.isArray(args[0]);
  return hasSource ? [args[0], args.slice(1).flat()] : [undefined, args.flat()];
}

/**
 * @param {Function} assertion
 * @param {unknown} source
 * @param {unknown[]} given
 */
function pointsOf(assertion, source, given) {
  const labels = given.map((label, index) => {
    if (typeof label !== 'string') throw badOption(`a label must be a string, not ${show(label)}`);
    if (given.indexOf(label) < index)
      throw badOption(`${quote(label)} is given twice, and a label means its last use`);
    return label;
  });
  const { image, found, others } = findMarks(source, labels);
  const points = labels.map((label) => {
    const mark = found.get(label);
    if (mark) return { ...mark, label, name: quote(label) };
    const ran = [...found.keys(), ...others];
    const listed =
      ran.slice(0, LABELS_LISTED).map(quote).join(', ') + (ran.length > LABELS_LISTED ? ', …' : '');
    const { dropped } = image.facts;
    const loss = dropped > 0 ? `; ${plural(dropped, 'event')} had been overwritten` : '';
    const message = `no mark ${quote(label)} has run; ${listed ? `these have: ${listed}` : 'nor has any other'}${loss}`;
    throw failure(assertion, message, ran, labels);
  });
  return { image, points, labels };
}

/**
 * Checks each mark against the next.
 * @param {Function} assertion
 * @param {unknown[]} args
 * @param {(a: Point, b: Point, why: () => ReturnType<typeof explain>) => string | false} complaintOf
 */
function checkPairs(assertion, args, complaintOf) {
  const [source, given] = splitSource(args);
  if (given.length < 2) throw badOption(`${assertion.name} needs two labels or more`);
  const { image, points, labels } = pointsOf(assertion, source, given);
  for (const [index, b] of points.slice(1).entries()) {
    const a = points[index];
    const why = () => (a.order < b.order ? explain(image, a, b) : explain(image, b, a));
    const complaint = complaintOf(a, b, why);
    if (!complaint) continue;
    const { verdict, explanation } = why();
    const actual = points.toSorted((x, y) => x.order - y.order).map(({ label }) => label);
    // A runner shows a diff of the two, which helps only where they differ.
    const sides = a.order < b.order ? [undefined, undefined] : [actual, labels];
    const error = failure(assertion, `${complaint}\n${explanation}`, sides[0], sides[1]);
    throw Object.assign(error, { verdict, explanation });
  }
}

/**
 * @param {Point} a
 * @param {Point} b
 */
const outOfOrder = (a, b) => a.order > b.order && `Expected ${a.name} to run before ${b.name}.`;

/** @param {unknown[]} args */
function assertOrder(...args) {
  checkPairs(assertOrder, args, outOfOrder);
}

/** @param {unknown[]} args */
function assertGuaranteed(...args) {
  checkPairs(
    assertGuaranteed,
    args,
    (a, b, why) =>
      outOfOrder(a, b) ||
      (why().verdict !== 'guaranteed' &&
        `Expected ${a.name} to run before ${b.name} in every run.`),
  );
}

/** @param {Point} point */
const placeOfMark = ({ name, row }) =>
  `${name} ran in ${placeOf(row)}, ${row.queue ? `in a ${row.queue} drain` : 'in no drain'}`;

/** @param {unknown[]} args */
function assertSameDrain(...args) {
  checkPairs(
    assertSameDrain,
    args,
    (a, b) =>
      (a.drain === undefined || a.drain !== b.drain) &&
      `Expected ${a.name} and ${b.name} to share a drain: ${placeOfMark(a)}, and ${placeOfMark(b)}.`,
  );
}

/** @param {unknown[]} args */
function assertRanIn(...args) {
  const [source, [label, place, ...more]] = splitSource(args);
  const expected = [place, ...more].map((each) => checkValue('the place', each, PLACES, false));
  const { image, points } = pointsOf(assertRanIn, source, [label]);
  const [point] = points;
  const actual = [point.row.phase, point.row.queue ?? 'callback'];
  if (expected.every((each) => actual.includes(each))) return;

  const { cwd } = image.info;
  const steps = stepsOf(image);
  const step = steps.get(point.row.id);
  const callback = step?.type === 'task' ? steps.get(point.row.callback) : undefined;
  const explanation = [
    `${placeOfMark(point)}.`,
    step && `It was made in ${phraseOf(step, cwd)}.`,
    callback &&
      `That drain followed ${phraseOf(callback, cwd)}, and a drain is in the phase of the callback before it.`,
  ]
    .filter(Boolean)
    .join('\n');
  const message = `Expected ${point.name} to run in ${expected.join(', ')}.\n${explanation}`;
  throw Object.assign(failure(assertRanIn, message, actual.join(', '), expected.join(', ')), {
    explanation,
  });
}

module.exports = { assertGuaranteed, assertOrder, assertRanIn, assertSameDrain };
