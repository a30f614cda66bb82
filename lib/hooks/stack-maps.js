'use strict';
// Jest, Vitest, ts-node and @babel/register keep source maps that Node does not see. All of them
// apply those in `Error.prepareStackTrace`, so that is asked to format a stack of one frame.

const path = require('node:path');
const { fileURLToPath } = require('node:url');

const LAST_POSITION = /\n\s*at (?:[^(\n]* \()?(.+):(\d+):(\d+)\)?$/;
const FALSE = ['Native', 'Eval', 'Constructor', 'Async', 'PromiseAll'];
const NULL = [
  'This',
  'TypeName',
  'Function',
  'FunctionName',
  'MethodName',
  'EvalOrigin',
  'PromiseIndex',
];
const BLANK_FRAME = Object.fromEntries([
  ['isToplevel', () => true],
  ...FALSE.map((name) => [`is${name}`, () => false]),
  ...NULL.map((name) => [`get${name}`, () => null]),
]);

/** @typedef {[string, number, number]} Position */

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
    getEnclosingLineNumber: () => line,
    getEnclosingColumnNumber: () => column,
    toString: () => `${file}:${line}:${column}`,
  });

/**
 * Where a position was written, or `undefined` if the formatter does not move it.
 * @param {Function | undefined} format an `Error.prepareStackTrace`
 * @param {Position} position
 * @returns {Position | undefined}
 */
module.exports = function mapThrough(format, position) {
  try {
    const stack = format?.(Object.create(Error.prototype), [frameAt(position)]);
    const [, file, line, column] = LAST_POSITION.exec(stack) ?? [];
    if (file === undefined) return undefined;
    const written = file.startsWith('file:') ? fileURLToPath(file) : file;
    const absolute = path.resolve(path.dirname(position[0]), written);
    /** @type {Position} */
    const mapped = [absolute, Number(line), Number(column)];
    return String(mapped) === String(position) ? undefined : mapped;
  } catch {
    // It is there for some other purpose.
    return undefined;
  }
};
