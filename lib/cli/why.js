'use strict';
// looptrace why FILE A B

const path = require('node:path');
const { flipAdvice, why: whyIn } = require('../report/why');
const { quote } = require('../report/words');
const { imageOf } = require('../trace/trace');
const { expectOperands, readArguments } = require('./arguments');
const { withProgress } = require('./progress');
const { completerOf, isMissingMark, titleOf, tracesAt, warn } = require('./traces');

/** @typedef {{ label: string, time: number, pid: number, folder: string, title: string }} Sighting */

/**
 * For two marks that no one trace holds. `undefined` unless they are of one run.
 * @param {Sighting[]} sightings
 */
function acrossThreads(sightings) {
  const [first, second] = sightings.toSorted((x, y) => x.time - y.time);
  if (second === undefined || first.folder !== second.folder) return undefined;
  if (first.title === second.title) return undefined;
  const apart = (second.time - first.time).toFixed(1);
  return [
    `${quote(first.label)} ran ${apart} ms before ${quote(second.label)} by the clock; whether it always will is unknown.`,
    ...[first, second].map(({ label, title }) => `${quote(label)} ran in ${title}.`),
    `They are in different ${first.pid === second.pid ? 'threads' : 'processes'}. Each has a loop of its own, and a trace does not follow a message from one to another.`,
    flipAdvice(first.label, second.label),
  ].join('\n');
}

/**
 * In a folder, from the newest trace that has both marks.
 * @param {string} operand
 * @param {string[]} parts of their labels
 */
function answerAt(operand, parts) {
  let answer;
  let failure;
  let ambiguity;
  /** @type {Map<string, Sighting>} */
  const sightings = new Map();
  const completers = parts.map((part) => completerOf(operand, part));
  for (const { file, trace } of tracesAt(operand)) {
    let [a, b] = parts;
    try {
      [a, b] = completers.map((complete) => complete(trace));
      answer = { file, damage: trace.damage, ...whyIn(imageOf(trace), a, b, parts) };
      ambiguity = undefined;
    } catch (error) {
      if (Object(error).isAmbiguous) {
        ambiguity = error;
        continue;
      }
      if (!isMissingMark(error)) throw error;
      if (failure === undefined || !trace.marks().next().done) failure = error;
      const { pid, timeOrigin } = trace.info;
      const where = { pid, folder: path.dirname(file), title: titleOf(trace) };
      for (const { label, time } of trace.marks())
        if (label === a || label === b)
          sightings.set(label, { label, time: timeOrigin + time, ...where });
    }
  }
  if (ambiguity) throw ambiguity;
  if (answer !== undefined) return answer;
  const explanation = acrossThreads([...sightings.values()]);
  if (explanation === undefined) throw failure;
  return { file: operand, damage: null, explanation };
}

/** @param {string[]} args */
module.exports = function why(args) {
  const [operand, ...parts] = expectOperands(readArguments(args, {}).operands, 'why FILE A B');
  const answer = withProgress('reading', () => answerAt(operand, parts));
  if (answer.file !== operand) warn(`reading ${answer.file}`);
  if (answer.damage) warn(`${answer.file}: ${answer.damage}`);
  process.stdout.write(`${answer.explanation}\n`);
  return 0;
};
