'use strict';
// Console lines, taken where every method of a console hands over its finished text. Formatting
// the arguments a second time would run the user's getters twice.

const { runInNewContext } = require('node:vm');
const { native } = require('../runtime/native');
const { frameless, replaceFunction } = require('./patch');

// Made in a context of its own, so that its matches leave the program's `RegExp.$1` alone.
/** @type {RegExp} */
const TERMINAL_ESCAPES = runInNewContext(
  String.raw`/\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\)|[ -/]*[0-~])/g`,
);

/**
 * Marks the second argument of each call of a method.
 * @param {object} console
 * @param {string | symbol} method
 */
const markLinesOf = (console, method) =>
  replaceFunction(console, method, (original) =>
    frameless(original, (_, line) => {
      const text = String(line);
      native.markConsoleLine(text.includes('\x1b') ? text.replace(TERMINAL_ESCAPES, '') : text);
      return original;
    }),
  );

/** @param {object} console Node's global one, or the prototype of the others */
const writeMethodOf = (console) =>
  Object.getOwnPropertySymbols(console).find(
    ({ description }) => description === 'kWriteToConsole',
  );

/** @type {import('.').MakePatch} */
function followGlobalConsole(internals) {
  const globalConsole = internals.modules.globalConsole;
  const write = writeMethodOf(globalConsole);
  if (write === undefined)
    throw internals.unsupported('its console writes in a way that is not known');
  return markLinesOf(globalConsole, write);
}

module.exports = { followGlobalConsole, markLinesOf, writeMethodOf };
