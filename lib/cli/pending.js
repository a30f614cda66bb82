'use strict';
// looptrace pending FILE

const { truth } = require('../options');
const { defuse } = require('../report/json');
const { caveatsOf, endingLines } = require('../report/pending');
const { painter, safe, wantsColor } = require('../report/words');
const { imageOf } = require('../trace/trace');
const { expectOperands, readArguments } = require('./arguments');
const { filesUnder, holderOf, isFolder, titleOf, tracesAt, warn } = require('./traces');

/** @typedef {import('./traces').Loaded} Loaded */

/**
 * What `trace.pending()` gives. Under a folder, each thing also says which thread's it is.
 * @param {Iterable<Loaded>} traces
 * @param {string} operand
 */
function asJson(traces, operand) {
  const all = Array.from(traces, ({ file, trace }) => {
    for (const caveat of caveatsOf(imageOf(trace))) warn(`${file}: ${caveat}`);
    const { pid, threadId } = trace.info;
    const thread = file === operand ? {} : { file, pid, threadId, ending: trace.ending };
    return trace.pending().map((item) => ({ ...item, ...thread }));
  });
  return defuse(JSON.stringify(all.flat(), null, 2));
}

/**
 * @param {Iterable<Loaded>} traces
 * @param {string} operand
 */
function asText(traces, operand) {
  const paint = painter(wantsColor(process.stdout));
  const isOneOfMany = isFolder(operand) && filesUnder(operand).length > 1;
  return Array.from(traces, ({ file, trace }) => {
    const lines = endingLines(imageOf(trace), paint);
    if (trace.pending().length === 0 && caveatsOf(imageOf(trace)).length === 0)
      lines.push('  nothing is pending');
    const holder = ['running', 'killed'].includes(trace.ending.how) && holderOf(trace);
    if (holder) lines.unshift(paint('red', `! ${holder.message}`));
    if (trace.damage) lines.unshift(paint('yellow', `! ${trace.damage}`));
    if (isOneOfMany) lines.unshift(`== ${titleOf(trace)} (${safe(file)})`);
    return lines.join('\n');
  }).join('\n\n');
}

/** @param {string[]} args */
module.exports = function pending(args) {
  const { values, operands } = readArguments(args, { json: truth });
  const [operand] = expectOperands(operands, 'pending FILE');
  const format = values.json ? asJson : asText;
  process.stdout.write(`${format(tracesAt(operand), operand)}\n`);
  return 0;
};
