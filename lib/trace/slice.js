'use strict';
// Narrows a trace to a stretch of time or of iterations.

const { Image } = require('./image');
const { badOption, checkOptions, duration, text, wholeNumber } = require('../options');

const SLICE_OPTIONS = {
  from: duration,
  to: duration,
  last: duration,
  /** @type {import('../options').Rule<[number, number]>} */
  iteration: {
    expects: 'an iteration, or a first and a last such as 10-20',
    read(value, isTyped) {
      const ends = typeof value === 'string' ? value.split(/-|\.\.|:|–/) : [value].flat();
      const [first, last] = [ends[0], ends.at(-1)].map((end) => wholeNumber(0).read(end, isTyped));
      const isRange =
        ends.length <= 2 && first !== undefined && last !== undefined && first <= last;
      return isRange ? [first, last] : undefined;
    },
  },
  mark: text,
};

/**
 * @param {import('./image').TraceImage} image
 * @param {unknown} options
 */
function slice(image, options) {
  const {
    from = 0,
    to = Number.POSITIVE_INFINITY,
    last,
    iteration,
    mark,
  } = checkOptions(options, SLICE_OPTIONS);
  if (from > to) throw badOption(`a slice cannot end at ${to} ms and begin later, at ${from} ms`);
  const { window } = image;
  const ranges = [[window.firstIteration, window.lastIteration]];
  if (iteration) ranges.push(iteration);
  if (mark !== undefined) {
    const middle = require('./labels').findMark(image, mark).iteration;
    ranges.push([middle - 1, middle + 1]);
  }
  const narrowed = {
    from: Math.max(window.from, from, last === undefined ? 0 : image.facts.end - last),
    to: Math.min(window.to, to),
    firstIteration: Math.max(...ranges.map((range) => range[0])),
    lastIteration: Math.min(...ranges.map((range) => range[1])),
  };
  const view = new Image(image.bytes, narrowed, image.context);
  return image.followed ? require('./jobs').showOnly(view, image.followed) : view;
}

module.exports = { SLICE_OPTIONS, slice };
