'use strict';
// looptrace why FILE A B

const { expectOperands, readArguments } = require('./arguments');
const { withProgress } = require('./progress');
const { isMissingMark, tracesAt, warn } = require('./traces');

/**
 * In a folder, from the newest trace that has both marks.
 * @param {string} operand
 * @param {string} a
 * @param {string} b
 */
function answerAt(operand, a, b) {
  let answer;
  let failure;
  for (const { file, trace } of tracesAt(operand)) {
    try {
      answer = { file, damage: trace.damage, ...trace.why(a, b) };
    } catch (error) {
      if (!isMissingMark(error)) throw error;
      if (failure === undefined || !trace.marks().next().done) failure = error;
    }
  }
  if (answer === undefined) throw failure;
  return answer;
}

/** @param {string[]} args */
module.exports = function why(args) {
  const [operand, a, b] = expectOperands(readArguments(args, {}).operands, 'why FILE A B');
  const answer = withProgress('reading', () => answerAt(operand, a, b));
  if (answer.file !== operand) warn(`reading ${answer.file}`);
  if (answer.damage) warn(`${answer.file}: ${answer.damage}`);
  process.stdout.write(`${answer.explanation}\n`);
  return 0;
};
