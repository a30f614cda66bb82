'use strict';
// Asks a test runner where each of the user's positions was written, once.

const mapThrough = require('../hooks/stack-maps');
const { withRealFs } = require('./real-fs');

const NODES_OWN = 'ErrorPrepareStackTrace';

/** @typedef {import('../hooks/stack-maps').Position} Position */

/**
 * @param {Function | undefined} format an `Error.prepareStackTrace`
 * @returns {(...position: Position) => Position | undefined}
 */
function mapperOf(format) {
  if (typeof format !== 'function' || format.name === NODES_OWN) return () => undefined;
  /** @type {Map<string, Position | undefined>} */
  const known = new Map();
  return (...position) => {
    if (position[0].includes('/node_modules/')) return undefined;
    return known.getOrInsertComputed(String(position), () =>
      withRealFs(() => mapThrough(format, position)),
    );
  };
}

module.exports = { mapperOf };
