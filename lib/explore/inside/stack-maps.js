'use strict';
// Test runners keep their source maps to themselves, but apply them to stack traces. So a position
// is mapped by having the program format a stack of that one frame.

const { fileURLToPath } = require('node:url');

const POSITION = /(?:\(|at )((?:file:\/\/)?\/.*):(\d+):(\d+)\)?$/;
const FALSE = ['isAsync', 'isConstructor', 'isEval', 'isNative', 'isPromiseAll'];
const NOTHING = ['getEvalOrigin', 'getFunctionName', 'getMethodName', 'getThis', 'getTypeName'];

/** @type {import('../../hooks/internals').Internals['sourceMappers'][number]} */
module.exports = function mapByStackTrace(file, line, column) {
  const frame = Object.create({
    ...Object.fromEntries(FALSE.map((name) => [name, () => false])),
    ...Object.fromEntries(NOTHING.map((name) => [name, () => null])),
    isToplevel: () => true,
    getFileName: () => file,
    getScriptNameOrSourceURL: () => file,
    getLineNumber: () => line,
    getColumnNumber: () => column,
    getEnclosingLineNumber: () => line,
    getEnclosingColumnNumber: () => column,
    toString: () => '',
  });
  try {
    const stack = Error.prepareStackTrace?.(Object.create(Error.prototype), [frame]);
    const [, source, ...numbers] = POSITION.exec(String(stack)) ?? [];
    if (source === undefined) return undefined;
    const [mappedLine, mappedColumn] = numbers.map(Number);
    return [source.startsWith('/') ? source : fileURLToPath(source), mappedLine, mappedColumn];
  } catch {
    // The program's formatter wants more of a frame than this one has.
    return undefined;
  }
};
