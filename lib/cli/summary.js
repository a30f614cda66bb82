'use strict';
// looptrace summary FILE

const { truth } = require('../options');
const { defuse } = require('../report/json');
const { formatSummary } = require('../report/summary');
const { safe, wantsColor } = require('../report/words');
const { expectOperands, readArguments } = require('./arguments');
const { withProgress } = require('./progress');
const { NARROWING_FLAGS, slicesAt, titleOf } = require('./traces');

/** @typedef {import('./traces').Loaded} Loaded */

/**
 * One object for a file, and an array of them for a folder.
 * @param {Iterable<Loaded>} traces
 * @param {string} operand
 */
function asJson(traces, operand) {
  const all = Array.from(traces, ({ file, trace }) => {
    const { info, detail, damage } = trace;
    return { file, info, detail, damage, ...trace.summary() };
  });
  return defuse(JSON.stringify(all[0].file === operand ? all[0] : all, null, 2));
}

/**
 * @param {Iterable<Loaded>} traces
 * @param {string} operand
 */
function asTables(traces, operand) {
  const color = wantsColor(process.stdout);
  return Array.from(traces, ({ file, trace }) => {
    const title = file === operand ? '' : `== ${titleOf(trace)} (${safe(file)})\n`;
    return title + formatSummary(trace, color);
  }).join('\n\n');
}

/** @param {string[]} args */
module.exports = function summary(args) {
  const { values, operands } = readArguments(args, { json: truth, ...NARROWING_FLAGS });
  const { json, ...slicing } = values;
  const [operand] = expectOperands(operands, 'summary FILE');
  const format = json ? asJson : asTables;
  const text = withProgress('reading', () => format(slicesAt(operand, slicing), operand));
  process.stdout.write(`${text}\n`);
  return 0;
};
