'use strict';
// What the command prints once its program has ended.

const path = require('node:path');
const { isPackageManager, painter, plural, safe, wantsColor } = require('../report/words');
const { withProgress } = require('./progress');
const { filesUnder, formatFile, titleOf, tracesAt } = require('./traces');

const TIMELINES_SHOWN = 8;

/**
 * @param {string} folder
 * @param {import('..').FormatOptions} options
 */
function printTimelines(folder, options) {
  const files = filesUnder(folder);
  const color = wantsColor(process.stderr);
  const paint = painter(color);
  let shown = 0;
  for (const { file, trace } of tracesAt(folder)) {
    if (files.length > 1 && isPackageManager(trace.info.script)) continue;
    // Past the first few, only what looks wrong.
    if (shown >= TIMELINES_SHOWN && trace.findings().length === 0) continue;
    shown++;
    const title = files.length > 1 ? `${paint('bold', `== ${titleOf(trace)}`)}\n` : '';
    const timeline = withProgress('reading', () => formatFile(trace, file, { ...options, color }));
    process.stderr.write(`\n${title}${timeline}\n`);
  }
  const saved = files.length > 1 ? folder : files[0];
  const near = path.relative(process.cwd(), saved);
  const more =
    shown < files.length ? ` (${plural(files.length - shown, 'more thread')} not shown)` : '';
  process.stderr.write(
    `\ntrace${files.length > 1 ? 's' : ''}: ${safe(near.startsWith('..') ? saved : near)}${more}\n`,
  );
}

module.exports = printTimelines;
