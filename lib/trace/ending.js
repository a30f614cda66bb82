'use strict';
// `trace.ending`.

const { ENDINGS } = require('../runtime/native');
const { locationOf, withPath } = require('./events');
const { exhaustedHeapOf } = require('./heap');

const ABORTS = ['SIGABRT', 'SIGTRAP', 'SIGILL'];
const FRAME = /^at (?:async )?(?:.*? \()?(.+):(\d+):(\d+)\)?$/gm;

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

/** @param {number} signal */
const nameOfSignal = (signal) =>
  Object.entries(require('node:os').constants.signals).find(([, each]) => each === signal)?.[0];

/**
 * @param {import('./image').TraceImage} image
 * @returns {import('..').Ending}
 */
function endingOf(image) {
  const { ending, wasCutShort } = image.facts;
  if (ending === undefined) return { how: wasCutShort ? 'killed' : 'unknown' };
  const { code, site, error, message } = ending;
  const recorded = ENDINGS[ending.how];
  const listenerThrew = recorded === 'listenerError';
  const how = listenerThrew ? 'error' : recorded;
  const signal = nameOfSignal(ending.signal);
  const [name, errorCode, ...frames] = error.split('\n');
  const stack = frames.join('\n');
  const location = locationOf(site) ?? locationIn(stack);
  const mayBeAbort = how === 'killed' && (signal === undefined || ABORTS.includes(signal));
  const heap = mayBeAbort ? exhaustedHeapOf(image.context, signal !== undefined) : undefined;
  return {
    how,
    ...(code !== undefined && { code }),
    ...(signal && { signal }),
    ...(location && { location: withPath(location) }),
    ...(name && {
      error: `${name}${errorCode ? ` [${errorCode}]` : ''}${message && `: ${message}`}`,
    }),
    ...(stack && { stack }),
    ...(listenerThrew && { listenerThrew }),
    ...(heap && { heap }),
  };
}

module.exports = { endingOf };
