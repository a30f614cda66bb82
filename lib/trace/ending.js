'use strict';
// `trace.ending`.

const { ENDINGS } = require('../runtime/native');
const { locationOf } = require('./events');

const FRAME = /^\s+at (?:async )?(?:.*? \()?(.+):(\d+):(\d+)\)?$/gm;

/**
 * The user's first frame, or else a dependency's.
 * @param {string} stack
 * @returns {import('..').SourceLocation | undefined}
 */
function locationIn(stack) {
  const frames = Array.from(stack.matchAll(FRAME), ([, file, line, column]) => ({
    file,
    line: Number(line),
    column: Number(column),
  })).filter(({ file }) => !file.startsWith('node:') && !file.startsWith('eval at '));
  return frames.find(({ file }) => !file.includes('/node_modules/')) ?? frames[0];
}

/** @param {import('..').SourceLocation} location of a module, perhaps, which V8 knows by its URL */
function withPath(location) {
  if (!location.file.startsWith('file:///')) return location;
  try {
    return { ...location, file: require('node:url').fileURLToPath(location.file) };
  } catch {
    return location;
  }
}

/** @param {number} signal */
const nameOfSignal = (signal) =>
  Object.entries(require('node:os').constants.signals).find(([, each]) => each === signal)?.[0];

/**
 * @param {import('./image').TraceImage} image
 * @returns {import('..').Ending}
 */
function endingOf({ facts: { ending, wasCutShort } }) {
  if (ending === undefined) return { how: wasCutShort ? 'killed' : 'unknown' };
  const { how, code, signal, site, error } = ending;
  const [title] = error.split('\n');
  const location = locationOf(site) ?? (error ? locationIn(error) : undefined);
  return {
    how: ENDINGS[how],
    ...(code !== undefined && { code }),
    ...(signal !== 0 && { signal: nameOfSignal(signal) }),
    ...(location && { location: withPath(location) }),
    ...(title !== '' && { error: title }),
  };
}

module.exports = { endingOf };
