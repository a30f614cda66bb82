'use strict';
// Console lines, taken where every method of the global console hands over its finished text.
// Formatting the arguments a second time would run the user's getters twice.

const { native } = require('../native');
const { frameless, replaceFunction } = require('./patch');

/** @type {import('.').MakePatch} */
module.exports = (internals) => {
  const { stripVTControlCharacters } = internals.require('internal/util/inspect');
  const globalConsole = internals.require('internal/console/global');
  const write = Object.getOwnPropertySymbols(globalConsole).find(
    (symbol) => symbol.description === 'kWriteToConsole',
  );
  if (write === undefined)
    throw internals.unsupported('its console writes in a way that is not known');

  return replaceFunction(globalConsole, write, (original) =>
    frameless(original, (_stream, text) => {
      native.markConsoleLine(text.includes('\x1b') ? stripVTControlCharacters(text) : text);
      return original;
    }),
  );
};
