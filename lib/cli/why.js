'use strict';
// looptrace why FILE A B

const { expectOperands, readArguments } = require('./arguments');
const { isMissingMark, tracesAt, warn } = require('./traces');

/** @param {string[]} args */
module.exports = function why(args) {
  const [operand, a, b] = expectOperands(readArguments(args, {}).operands, 'why FILE A B');
  // In a folder, the newest trace that has both marks.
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
  if (answer.file !== operand) warn(`reading ${answer.file}`);
  if (answer.damage) warn(`${answer.file}: ${answer.damage}`);
  process.stdout.write(`${answer.explanation}\n`);
  return 0;
};
