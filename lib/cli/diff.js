'use strict';
// looptrace diff FILE FILE. As with diff(1), 0 means the same order and 1 a difference.

const { diff } = require('..');
const { painter, plural, wantsColor } = require('../report/words');
const { native } = require('../runtime/native');
const { imageOf } = require('../trace/trace');
const { expectOperands, readArguments } = require('./arguments');
const { withProgress } = require('./progress');
const { titleOf, tracesAt, warn } = require('./traces');

/** @param {string} message */
function colored(message) {
  const paint = painter(wantsColor(process.stdout));
  return message.replace(/^[-+] .*/gm, (line) => paint(line[0] === '-' ? 'red' : 'green', line));
}

/**
 * Processes start in no fixed order, so they are paired by script and thread.
 * @param {string} operand
 */
function threadsAt(operand) {
  const traces = withProgress('reading', () => [...tracesAt(operand)]);
  for (const { file, trace } of traces) if (trace.damage) warn(`${file}: ${trace.damage}`);
  return traces
    .map(({ trace }) => ({
      trace,
      key: `${trace.info.script.replace(trace.info.cwd, '')} ${trace.info.threadId}`,
    }))
    .sort((a, b) => a.key.localeCompare(b.key))
    .map(({ trace }) => trace);
}

/** @param {string[]} args */
module.exports = function diffCommand(args) {
  const operands = expectOperands(readArguments(args, {}).operands, 'diff FILE FILE');
  const [first, second] = operands.map(threadsAt);
  if (first.length !== second.length) {
    throw new Error(
      `${operands[0]} holds ${plural(first.length, 'trace')} and ${operands[1]} holds ${second.length}; name two files`,
    );
  }
  let status = 0;
  // A test runner's own process only reports what differed in the user's.
  const rankOf = (/** @type {import('..').Trace} */ trace) =>
    native.hasUsersSite(imageOf(trace).handle) ? 0 : 1;
  const pairs = first.map((trace, index) => [trace, second[index]]);
  for (const [trace, other] of pairs.sort(([a], [b]) => rankOf(a) - rankOf(b))) {
    const difference = withProgress('comparing', () => diff(trace, other));
    if (difference === null) continue;
    if (first.length > 1) process.stdout.write(`== ${titleOf(trace)}\n`);
    process.stdout.write(`${colored(difference.message)}\n`);
    status = 1;
  }
  return status;
};
