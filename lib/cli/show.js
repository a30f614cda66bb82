'use strict';
// looptrace show FILE

const fs = require('node:fs');
const tty = require('node:tty');
const { badOption, oneOf, text } = require('../options');
const { writeJsonLines, writePerfetto } = require('../report/exports');
const { plural, safe, wantsColor } = require('../report/words');
const { expectOperands, readArguments, TIMELINE_FLAGS } = require('./arguments');
const { withProgress } = require('./progress');
const { NARROWING_FLAGS, formatFile, formatOfName, slicesAt, titleOf, warn } = require('./traces');

const native = /** @type {import('../report/outputs').Outputs} */ (
  require('../runtime/native').native
);

/**
 * @typedef {import('./traces').Loaded} Loaded
 * @typedef {import('../report/exports').Write} Write
 * @typedef {import('..').FormatOptions & { isFolder: boolean }} Options
 * @typedef {(traces: Loaded[], write: Write, options: Options) => void} Format
 */

const STDOUT = 1;

/** @type {Format} */
function asText(traces, write, { isFolder, ...options }) {
  for (const { file, trace } of traces) {
    const timeline = withProgress('reading', () => formatFile(trace, file, options));
    write(isFolder ? `== ${titleOf(trace)} (${safe(file)})\n${timeline}\n\n` : `${timeline}\n`);
  }
}

/** @param {Loaded[]} traces */
const bare = (traces) => traces.map(({ trace }) => trace);

/** @satisfies {Record<string, Format>} */
const FORMATS = {
  text: asText,
  jsonl: (traces, write, { isFolder }) => writeJsonLines(bare(traces), write, isFolder),
  perfetto: (traces, write) => writePerfetto(bare(traces), write),
  html: (traces, write) => write(require('../report/html').pageOf(bare(traces))),
};

const FLAGS = {
  format: oneOf(/** @type {(keyof typeof FORMATS)[]} */ (Object.keys(FORMATS))),
  output: { ...text, short: 'o' },
  ...TIMELINE_FLAGS,
  ...NARROWING_FLAGS,
};

/**
 * @param {string} output
 * @param {Loaded[]} traces
 */
function openOutput(output, traces) {
  const target = fs.statSync(output, { throwIfNoEntry: false });
  for (const { file } of traces) {
    const source = fs.statSync(file, { throwIfNoEntry: false });
    if (target?.isFile() && source?.ino === target.ino && source.dev === target.dev)
      throw badOption(`${output} is the trace itself; name another file to write`);
  }
  return fs.openSync(output, 'w', 0o600);
}

/**
 * @param {number} fd
 * @param {(fraction: number) => void} [report]
 * @returns {Write}
 */
const writerTo = (fd, report) => (piece, progress) => {
  if (progress !== undefined) report?.(progress);
  native.writeAll(fd, typeof piece === 'string' ? Buffer.from(piece) : piece);
};

/** @param {Loaded} loaded */
function warnOfLosses({ file, trace }) {
  if (trace.damage) warn(`${file}: ${trace.damage}`);
  if (trace.dropped) warn(`${file}: the ring dropped ${plural(trace.dropped, 'event')}`);
}

/** @param {string[]} args */
module.exports = function show(args) {
  const { values, operands } = readArguments(args, FLAGS);
  const { format: asked, output = '-', all, limit, ...slicing } = values;
  const format = asked ?? formatOfName(output) ?? 'text';
  const [operand] = expectOperands(operands, 'show FILE');
  const isStdout = output === '-';
  if (format === 'html' && isStdout && tty.isatty(STDOUT))
    throw badOption('a page is no use in a terminal; name a file for it, as in -o trace.html');

  const traces = withProgress('reading', () => [...slicesAt(operand, slicing)]);
  const color = isStdout && wantsColor(process.stdout);
  const options = { color, all, limit, isFolder: traces[0].file !== operand };
  // The timeline and the page say this themselves.
  if (format === 'jsonl' || format === 'perfetto') traces.forEach(warnOfLosses);

  try {
    const fd = isStdout ? STDOUT : openOutput(output, traces);
    /** @param {(fraction: number) => void} [report] */
    const run = (report) => FORMATS[format](traces, writerTo(fd, report), options);
    if (format === 'text' || tty.isatty(fd)) run();
    else withProgress('writing', run);
    if (!isStdout) fs.closeSync(fd);
  } catch (cause) {
    const { code, message } = /** @type {NodeJS.ErrnoException} */ (cause);
    // A reader such as `head` may leave early.
    if (code === 'EPIPE' || code === 'ECONNRESET') return 0;
    if (!/^E[A-Z]+$/.test(code ?? '')) throw cause;
    throw new Error(`cannot write ${isStdout ? 'the output' : output}: ${message}`, { cause });
  }
  return 0;
};
