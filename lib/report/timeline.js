'use strict';
// Lays the folded rows of a trace out as text, with each finding where it happened.

const { Code, Flag } = require('../runtime/native');
const { treeWithin } = require('./budget');
const { captionOf } = require('./captions');
const { findingsOf } = require('./findings');
const { footOf } = require('./pending');
const { racesAmong } = require('./races');
const { NOUNS, number, painter, placeOf, plural, safe, shorten } = require('./words');

/**
 * @typedef {import('../trace/row').Row} Row
 * @typedef {import('..').Finding} Finding
 * @typedef {Parameters<import('./words').Paint>[0]} Style
 * @typedef {(row: Row) => string | undefined} NoteOf
 * @typedef {import('./budget').Branch} Branch
 * @typedef {{ indent: number, label: string, remark: string, style?: Style, start: number, level: number }} Line
 * `level` is the indent of the callbacks around the line.
 */

const DEFAULT_LIMIT = 300;
const REMARK_COLUMN = 30;
const LONGEST_LABEL = 160;
const FINDINGS_SHOWN = 12;

/** @type {Record<string, Style>} */
const STYLES = {
  iteration: 'bold',
  phase: 'blue',
  ticks: 'cyan',
  microtasks: 'magenta',
  mark: 'green',
  dropped: 'yellow',
  omitted: 'dim',
};

/**
 * @param {Row} row
 * @param {number} parentTimes
 */
function repeatOf(row, parentTimes) {
  if (row.times === parentTimes || row.type === 'omitted') return '';
  const inTurn = row.flags & Flag.IN_TURN ? ', in turn with its neighbours' : '';
  if (row.type === 'iteration') return ` (${number(row.times)} like this${inTurn})`;
  const each = row.times / parentTimes;
  const times = Number.isInteger(each) ? number(each) : `${number(row.times)} in all`;
  return ` x ${times}${inTurn && ', in turn'}`;
}

/**
 * @param {Branch[]} tree
 * @returns {Row[]}
 */
const rowsIn = (tree) => tree.flatMap(({ row, children }) => [row, ...rowsIn(children)]);

/**
 * @param {Branch[]} tree
 * @param {import('../trace/image').TraceImage} image
 * @param {boolean} isWhole whether labels keep their full length
 * @param {NoteOf} [noteOf]
 */
function linesOf(tree, image, isWhole, noteOf) {
  /** @type {Line[]} */
  const lines = [];
  /** @type {import('./captions').Context} */
  const context = { image, marksOfStep: new Map(), races: racesAmong(image, rowsIn(tree)) };
  let level = 0;

  /**
   * @param {Row} row
   * @param {number} indent
   * @param {string} label
   * @param {(string | false | undefined)[]} remarks
   */
  function add(row, indent, label, remarks) {
    const remark = [...remarks, noteOf?.(row)].filter(Boolean).join(', ');
    lines.push({ indent, label, remark, style: STYLES[row.type], start: row.start, level });
  }

  /**
   * @param {Branch} branch
   * @param {number} indent
   * @param {number} parentTimes
   * @param {(string | false | undefined)[]} [remarks] of the task that a mark stands in for
   */
  function visit({ row, children }, indent, parentTimes, remarks = []) {
    const repeat = repeatOf(row, parentTimes);
    if (row.type === 'mark') {
      const marks = context.marksOfStep.get(row.id) ?? [];
      context.marksOfStep.set(row.id, marks);
      marks.push(row);
      add(
        row,
        indent,
        `> ${safe(isWhole ? row.text : shorten(row.text, LONGEST_LABEL))}${repeat}`,
        remarks,
      );
      return;
    }
    if (row.type === 'turn') level = indent;
    const hasNoLine =
      row.type === 'turn'
        ? repeat === '' || children.length === 1
        : row.type === 'phase' && row.phase === 'main';
    if (hasNoLine) {
      for (const child of children) visit(child, indent, parentTimes);
      return;
    }

    const keepsMarks = row.type === 'omitted' && children.length > 0;
    const caption = captionOf(keepsMarks ? { ...row, marks: 0 } : row, context);
    if (keepsMarks) caption.label += ', but for their marks:';
    if (row.type === 'task' && children.length === 1 && children[0].row.type === 'mark') {
      visit(children[0], indent, parentTimes, [caption.label, ...caption.remarks]);
      return;
    }
    const label = caption.label || (row.kind === 'then' ? 'then' : NOUNS[row.kind]);
    add(row, indent, label + repeat, caption.remarks);
    for (const child of children) {
      if (row.type !== 'omitted') visit(child, indent + 1, row.times);
      else visit(child, indent + 1, 1, [placeOf(child.row)]);
    }
  }

  for (const branch of tree) visit(branch, 0, 1);
  return lines;
}

/**
 * A finding goes after the last line that it is about.
 * @param {Line[]} lines
 * @param {Finding[]} findings
 */
function withFindings(lines, findings) {
  const waiting = findings.toSorted((a, b) => a.end - b.end);
  /** @type {Line[]} */
  const merged = [];
  /**
   * @param {number} time
   * @param {number} indent of the line that comes next
   */
  function addUpTo(time, indent) {
    while (
      waiting.length > 0 &&
      (waiting[0].end < time || (waiting[0].end === time && waiting[0].start < time))
    ) {
      const { message, start, end } = /** @type {Finding} */ (waiting.shift());
      const level = merged.at(-1)?.level ?? 0;
      merged.push({
        indent: start < end ? level : Math.max(level, indent),
        label: `! ${message}`,
        remark: '',
        style: 'red',
        start: end,
        level,
      });
    }
  }
  for (const line of lines) {
    addUpTo(line.start, line.indent);
    merged.push(line);
  }
  addUpTo(Number.POSITIVE_INFINITY, 0);
  return merged;
}

/**
 * @param {import('../trace/image').TraceImage} image
 * @param {import('..').FormatOptions & { owner?: number, noteOf?: NoteOf, whenEmpty?: string, findings?: Finding[], hasFoot?: boolean, beforeFoot?: string[] }} options
 *   For `owner` see addon/trace/fold.h. `noteOf` adds a remark to a row.
 */
function formatTimeline(image, options) {
  const {
    color = false,
    all,
    owner,
    limit = DEFAULT_LIMIT,
    findings = findingsOf(image),
  } = options;
  const isWhole = limit === Number.POSITIVE_INFINITY;
  const shown = isWhole ? findings : findings.slice(0, FINDINGS_SHOWN);
  const pins = Float64Array.from(shown, ({ start, end }) => (start + end) / 2);
  const paint = painter(color);

  // Either end of a list must be able to fill the limit.
  const rows = image.fold({ limit: limit * Code.SHARE_OF_EACH_END, all, owner, pins });
  const tree = treeWithin(image, rows, limit, [...pins]);
  const text = withFindings(linesOf(tree, image, isWhole, options.noteOf), shown).map(
    ({ indent, label, remark, style }) => {
      const margin = '  '.repeat(indent);
      const padding =
        remark && ' '.repeat(Math.max(REMARK_COLUMN - margin.length - label.length, 2));
      return margin + (style ? paint(style, label) : label) + padding + paint('dim', remark);
    },
  );
  if (text.length === 0)
    text.push(
      options.whenEmpty ??
        `(${image.isSlice ? 'this part of the trace holds' : 'the trace holds'} none of the program's own work)`,
    );
  if (shown.length < findings.length)
    text.push(paint('red', `! and ${plural(findings.length - shown.length, 'more finding')}`));
  text.push(...(options.beforeFoot ?? []));
  if (options.hasFoot && image.reachesEnd) text.push(...footOf(image, paint, isWhole));
  return text.join('\n');
}

module.exports = { DEFAULT_LIMIT, LONGEST_LABEL, formatTimeline };
