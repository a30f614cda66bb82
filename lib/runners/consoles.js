'use strict';
// Jest and Vitest give tests a console of their own, which the global console's hook does not see.

const globalConsole = require('node:console');
const { markLinesOf, writeMethodOf } = require('../hooks/console');

/** @type {WeakSet<object>} */
const followed = new WeakSet();

/** @param {import('../runtime/addon').Untyped} console */
function followConsole(console) {
  if (console === globalConsole || followed.has(console)) return;
  followed.add(console);
  const methods = console._log
    ? ['_log', '_logError']
    : [writeMethodOf(globalConsole.Console.prototype)];
  for (const method of methods) {
    if (method && typeof console[method] === 'function') markLinesOf(console, method).apply();
  }
}

module.exports = { followConsole };
