'use strict';
// Jest and Vitest give tests a console of their own, which lib/hooks/console.js does not see.

const globalConsole = require('node:console');
const { stripVTControlCharacters } = require('node:util');
const { frameless, replaceFunction } = require('../hooks/patch');
const { native } = require('../native');

/** @type {WeakSet<object>} */
const followed = new WeakSet();

/**
 * Marks each line where the console hands over its finished text, which is the second argument.
 * @param {import('../addon').Untyped} console
 */
function followConsole(console) {
  if (console === globalConsole || followed.has(console)) return;
  followed.add(console);
  const nodes = Object.getOwnPropertySymbols(globalConsole.Console.prototype).filter(
    ({ description }) => description === 'kWriteToConsole',
  );
  for (const method of console._log ? ['_log', '_logError'] : nodes) {
    if (typeof console[method] !== 'function') continue;
    replaceFunction(console, method, (original) =>
      frameless(original, (_, text) => {
        native.markConsoleLine(stripVTControlCharacters(String(text)));
        return original;
      }),
    ).apply();
  }
}

module.exports = { followConsole };
