'use strict';
// Cuts the timeline's tree down to about so many lines. Marks stay longest, and then the two ends
// of each list and what a finding is about.

const { TYPES } = require('../runtime/native');

// The least that the tree gets of the limit, however many marks there are.
const LEAST_SHARE = 0.2;
// A branch is cut to no fewer lines than this; below that, whole branches are left out.
const FEWEST_LINES = 8;
const BIG_BRANCHES = 6;

/**
 * @typedef {import('../trace/row').Row} Row
 * @typedef {{ row: Row, children: Branch[], lines: number }} Branch
 */

/** @param {Branch[]} branches */
const linesIn = (branches) => branches.reduce((sum, { lines }) => sum + lines, 0);

/**
 * A turn and the main phase mostly have no line, and a task shares that of its only mark.
 * @param {Row} row
 * @param {Branch[]} children
 * @returns {Branch}
 */
function branchOf(row, children) {
  const isShared = row.type === 'task' && children.length === 1 && children[0].row.type === 'mark';
  const hasNone = isShared || row.type === 'turn' || (row.type === 'phase' && row.phase === 'main');
  return { row, children, lines: Number(!hasNone) + linesIn(children) };
}

/** @param {Row[]} rows parents first */
function treeOf(rows) {
  let next = 0;
  /** @type {(depth: number) => Branch[]} */
  function level(depth) {
    const branches = [];
    while (rows[next]?.depth === depth) branches.push(branchOf(rows[next++], level(depth + 1)));
    return branches;
  }
  return level(0);
}

/** @param {Branch[]} branches neighbours */
function omission(branches) {
  const rows = branches.map(({ row }) => row);
  const [first, last] = [rows[0], rows[rows.length - 1]];
  const hasRange = last.type === 'iteration' || last.type === 'omitted';
  return branchOf(
    {
      ...first,
      type: 'omitted',
      omittedType: first.type === 'omitted' ? first.omittedType : TYPES.indexOf(first.type),
      end: last.end,
      lastIteration: hasRange ? last.lastIteration : last.iteration,
      times: rows.reduce((sum, { times }) => sum + times, 0),
      marks: rows.reduce((sum, { marks }) => sum + marks, 0),
    },
    [],
  );
}

/**
 * The largest that any one part may be, if all are to fit.
 * @param {number[]} sizes
 * @param {number} budget
 */
function capFor(sizes, budget) {
  let left = budget;
  for (const [index, size] of sizes.toSorted((a, b) => a - b).entries()) {
    if (size * (sizes.length - index) > left) return left / (sizes.length - index);
    left -= size;
  }
  return Infinity;
}

/**
 * @param {Branch[]} branches
 * @param {number} budget
 * @param {number[]} pins moments that stay
 * @returns {Branch[]}
 */
function fit(branches, budget, pins) {
  if (linesIn(branches) <= budget) return branches;
  const even = capFor(
    branches.map(({ lines }) => lines),
    budget,
  );
  const cap = even >= FEWEST_LINES ? even : Math.max(FEWEST_LINES, budget / BIG_BRANCHES);
  const cut = branches.map((each) =>
    each.lines > cap ? branchOf(each.row, fit(each.children, cap - 1, pins)) : each,
  );
  if (cap === even) return cut;

  const kept = new Set(
    cut.filter(
      ({ row }) => row.type === 'dropped' || pins.some((pin) => row.start <= pin && pin <= row.end),
    ),
  );
  let left = budget - 1 - linesIn([...kept]);
  for (let turn = 0; turn < cut.length; turn++) {
    const branch = cut[turn % 2 === 0 ? turn / 2 : cut.length - (turn + 1) / 2];
    if (!kept.has(branch)) left -= branch.lines;
    if (left < 0 && turn > 1) break;
    kept.add(branch);
  }

  /** @type {(Branch | Branch[])[]} */
  const parts = [];
  for (const branch of cut) {
    const last = parts.at(-1);
    if (kept.has(branch) && branch.row.type !== 'omitted') parts.push(branch);
    else if (Array.isArray(last)) last.push(branch);
    else parts.push([branch]);
  }
  return parts.map((part) => (Array.isArray(part) ? omission(part) : part));
}

/**
 * @param {Branch[]} branches
 * @returns {Branch[]}
 */
const omissionsIn = (branches) =>
  branches.flatMap((each) => (each.row.type === 'omitted' ? [each] : omissionsIn(each.children)));

/** @param {Branch[]} tree */
const holesOf = (tree) =>
  omissionsIn(tree).filter(({ row }) => row.marks > 0 && TYPES[row.omittedType] !== 'mark');

/**
 * @param {Branch[]} branches
 * @returns {number[]}
 */
const markTimesIn = (branches) =>
  branches.flatMap(({ row, children }) =>
    row.type === 'mark' ? row.start : markTimesIn(children),
  );

/**
 * The first and last marks that lie in what is left out.
 * @param {import('../trace/image').TraceImage} image
 * @param {Branch[]} tree
 * @param {number} count
 */
function marksLeftOut(image, tree, count) {
  const { firstChunk, chunks } = image.facts;
  const holes = holesOf(tree);
  // Spans have coarser times than marks, so a hole's edge may be the time of a mark on either side.
  const shown = new Set(markTimesIn(tree));
  /** @param {number} chunk */
  const marksOf = (chunk) =>
    image.rowsOf(image.cellsOfChunk(chunk, ['mark'])).flatMap((mark) => {
      const hole = holes.find(({ row }) => row.start <= mark.start && mark.start <= row.end);
      return hole && !shown.has(mark.start) && !image.hides(mark.owner) ? [{ mark, hole }] : [];
    });
  /** @type {ReturnType<typeof marksOf>[]} */
  let [head, tail] = [[], []];
  let [low, high] = [firstChunk, chunks];
  while (low < high && head.length < count) head = head.concat(marksOf(low++));
  while (low < high && tail.length < count) tail = marksOf(--high).concat(tail);
  const all = head.concat(tail);
  const half = Math.floor(count / 2);
  return all.length <= count
    ? [all, []]
    : [all.slice(0, count - half), all.slice(all.length - half)];
}

/**
 * Puts marks under the rows that stand for what is left out.
 * @param {import('../trace/image').TraceImage} image
 * @param {Branch[]} tree
 * @param {number} count
 */
function restoreMarks(image, tree, count) {
  const [head, tail] = marksLeftOut(image, tree, count);
  for (const hole of holesOf(tree)) {
    /** @param {typeof head} marks */
    const own = (marks) =>
      marks
        .filter((each) => each.hole === hole)
        .map(({ mark }) => branchOf({ ...mark, times: 1 }, []));
    const [first, last] = [own(head), own(tail)];
    const missing = hole.row.marks - first.length - last.length;
    const start = first.at(-1)?.row.start ?? hole.row.start;
    const rest = {
      ...hole.row,
      omittedType: TYPES.indexOf('mark'),
      times: missing,
      start,
      end: last.at(0)?.row.start ?? hole.row.end,
    };
    const hasAny = first.length + last.length > 0;
    hole.children = [...first, ...(hasAny && missing > 0 ? [branchOf(rest, [])] : []), ...last];
  }
}

/**
 * @param {import('../trace/image').TraceImage} image
 * @param {Row[]} rows
 * @param {number} limit
 * @param {number[]} pins
 */
function treeWithin(image, rows, limit, pins) {
  const whole = treeOf(rows);
  /** @param {Branch[]} tree */
  const withMarks = (tree) =>
    linesIn(tree) + holesOf(tree).reduce((sum, { row }) => sum + row.marks, 0);

  let tree = fit(whole, limit, pins);
  for (let budget = limit; withMarks(tree) > limit && budget > limit * LEAST_SHARE; ) {
    budget = Math.max(budget - Math.max(withMarks(tree) - limit, limit / 50), limit * LEAST_SHARE);
    tree = fit(whole, budget, pins);
  }
  const spare = limit - linesIn(tree);
  if (holesOf(tree).length > 0 && spare > 0) restoreMarks(image, tree, spare);
  return tree;
}

module.exports = { capFor, treeWithin };
