'use strict';
// Jest, Vitest, ts-node and @babel/register keep source maps that Node does not see. All of them
// apply those in `Error.prepareStackTrace`, so that is asked where a position was written.

const path = require('node:path');
const { fileURLToPath } = require('node:url');
const { withRealFs } = require('./real-fs');

const NODES_OWN = 'ErrorPrepareStackTrace';
const LAST_POSITION = /\n\s*at (?:[^(\n]* \()?(.+):(\d+):(\d+)\)?$/;

/** @typedef {[string, number, number]} Position */

/** @type {Record<string, () => unknown>} */
const BLANK_FRAME = { isToplevel: () => true };
for (const name of ['Native', 'Eval', 'Constructor', 'Async', 'PromiseAll']) {
  BLANK_FRAME[`is${name}`] = () => false;
}
for (const name of [
  'This',
  'TypeName',
  'Function',
  'FunctionName',
  'MethodName',
  'EvalOrigin',
  'PromiseIndex',
]) {
  BLANK_FRAME[`get${name}`] = () => null;
}

/**
 * A call site as V8 makes them, with its methods on the prototype.
 * @param {Position} position
 */
const frameAt = ([file, line, column]) =>
  Object.create({
    ...BLANK_FRAME,
    getFileName: () => file,
    getScriptNameOrSourceURL: () => file,
    getLineNumber: () => line,
    getColumnNumber: () => column,
    toString: () => `${file}:${line}:${column}`,
  });

/**
 * @param {Function} format
 * @param {Position} position
 * @returns {Position | undefined}
 */
function lookUp(format, position) {
  try {
    const stack = format({ name: 'Error', message: '' }, [frameAt(position)]);
    const [, file, line, column] = LAST_POSITION.exec(stack) ?? [];
    const written = file.startsWith('file:') ? fileURLToPath(file) : file;
    const absolute = path.resolve(path.dirname(position[0]), written);
    /** @type {Position} */
    const mapped = [absolute, Number(line), Number(column)];
    return String(mapped) === String(position) ? undefined : mapped;
  } catch {
    // It is there for some other purpose.
    return undefined;
  }
}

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
      withRealFs(() => lookUp(format, position)),
    );
  };
}

module.exports = { mapperOf };
