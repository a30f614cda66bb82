'use strict';
// looptrace show FILE

const fs = require('node:fs');
const { Readable } = require('node:stream');
const { pipeline } = require('node:stream/promises');
const { oneOf, text } = require('../options');
const { safe, wantsColor } = require('../report/words');
const { SLICE_OPTIONS } = require('../slice');
const { expectOperands, readArguments, TIMELINE_FLAGS } = require('./arguments');
const { slicesAt, titleOf, warn } = require('./traces');

/** @typedef {Iterable<import('./traces').Loaded>} Traces */

/**
 * @param {Traces} traces
 * @param {import('..').FormatOptions} options
 * @param {boolean} isFolder
 */
function* asText(traces, options, isFolder) {
  for (const { file, trace } of traces) {
    if (isFolder) yield `== ${titleOf(trace)} (${safe(file)})\n`;
    yield `${trace.format(options)}\n${isFolder ? '\n' : ''}`;
  }
}

/**
 * @param {Traces} traces
 * @param {import('..').FormatOptions} _options
 * @param {boolean} isFolder
 */
function* asJsonLines(traces, _options, isFolder) {
  for (const { file, trace } of traces) {
    if (trace.damage) warn(`${file}: ${trace.damage}`);
    if (trace.dropped) warn(`${file}: ${trace.dropped} events were dropped`);
    const { pid, threadId } = trace.info;
    for (const event of trace.events()) {
      yield `${JSON.stringify(isFolder ? { ...event, pid, threadId } : event)}\n`;
    }
  }
}

const FORMATS = { text: asText, jsonl: asJsonLines };

const FLAGS = {
  format: oneOf(/** @type {(keyof typeof FORMATS)[]} */ (Object.keys(FORMATS))),
  output: { ...text, short: 'o' },
  ...TIMELINE_FLAGS,
  ...SLICE_OPTIONS,
};

/** @param {string[]} args */
module.exports = async function show(args) {
  const { values, operands } = readArguments(args, FLAGS);
  const { format = 'text', output, all, limit, ...slicing } = values;
  const [operand] = expectOperands(operands, 'show FILE');
  const traces = [...slicesAt(operand, slicing)];
  const color = output === undefined && wantsColor(process.stdout);
  const pieces = FORMATS[format](traces, { color, all, limit }, traces[0].file !== operand);
  const sink =
    output === undefined ? process.stdout : fs.createWriteStream(output, { mode: 0o600 });
  await pipeline(Readable.from(pieces), sink);
  return 0;
};
