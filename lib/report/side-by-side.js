'use strict';
// Two requests in two columns, for `why`.

const { jobsOf, viewOf } = require('../trace/jobs');
const { beatIdsOf, beatsOf } = require('../trace/story');
const { doingOf, titleOf } = require('./jobs');
const { gistOf, safe, shorten } = require('./words');

/** @typedef {import('../trace/image').TraceImage} TraceImage */

const COLUMN = 54;
const LINES_SIDE_BY_SIDE = 16;

/**
 * For points of two requests, or of a request and a job: whose they are, and what each did when.
 * @param {TraceImage} image
 * @param {{ name: string, row: import('../trace/row').Row }[]} points
 * @returns {string[] | undefined}
 */
function sideBySide(image, points) {
  const [a, b] = points.map(({ row }) => jobsOf(image).around(row.id));
  if (
    !a ||
    !b ||
    a.number === b.number ||
    !(a.isRequest || b.isRequest) ||
    a.isScript ||
    b.isScript
  )
    return;
  const { cwd } = image.info;
  // The end that is shown is that of the later point.
  /** @param {TraceImage} view */
  const lastBeatsOf = (view) =>
    beatsOf(
      view,
      beatIdsOf(view)
        .filter((id) => id <= points[1].row.id)
        .subarray(-2 * LINES_SIDE_BY_SIDE),
    );
  const entries = [a, b]
    .flatMap((job, side) =>
      lastBeatsOf(viewOf(image, job)).flatMap(({ step, marks }) => [
        { side, id: step.id, time: step.start, text: doingOf({ step, marks }, cwd) },
        ...marks.map(({ start, text }) => ({
          side,
          id: step.id,
          time: start,
          text: `  > ${safe(gistOf(text))}`,
        })),
      ]),
    )
    .filter(({ text }) => text !== '')
    .sort((x, y) => x.id - y.id);
  const origin = Math.min(a.start, b.start);
  /** @param {string} time @param {string} left @param {string} right */
  const line = (time, left, right) =>
    `${time.padStart(10)}  ${shorten(left, COLUMN).padEnd(COLUMN)}  ${shorten(right, COLUMN)}`.trimEnd();
  return [
    `${points[0].name} is of ${titleOf(image, a)}, and ${points[1].name} of ${titleOf(image, b)}.`,
    line('', titleOf(image, a), titleOf(image, b)),
    ...(entries.length > LINES_SIDE_BY_SIDE ? [line('', '…', '')] : []),
    ...entries
      .slice(-LINES_SIDE_BY_SIDE)
      .map(({ side, time, text }) =>
        line(`+${(time - origin).toFixed(1)} ms`, side ? '' : text, side ? text : ''),
      ),
  ];
}

module.exports = { sideBySide };
