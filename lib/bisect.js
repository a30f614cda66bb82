'use strict';
// The page bundles this too, so it uses nothing of Node's.

/**
 * How many of the first `length` indexes pass a test that, once it fails, keeps failing.
 * @param {number} length
 * @param {(index: number) => boolean} test
 */
function countWhile(length, test) {
  let low = 0;
  for (let high = length; low < high; ) {
    const middle = (low + high) >>> 1;
    if (test(middle)) low = middle + 1;
    else high = middle;
  }
  return low;
}

module.exports = { countWhile };
