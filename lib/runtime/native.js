'use strict';
// Loads the addon, and gives names to the numbers that it speaks in.

const path = require('node:path');
const { obstacle } = require('./host');

/** @returns {[import('./addon').Addon, string]} */
function loadAddon() {
  if (process.platform === 'win32') {
    throw new Error('looptrace does not run on Windows; WSL works');
  }
  const error = obstacle();
  if (error) throw error;
  const folder = path.join(__dirname, '../..');
  try {
    // The self-test is told which binary to try, since it has none of the program's settings.
    const file = process.env.LOOPTRACE_ADDON ?? require('node-gyp-build').path(folder);
    // A plain `require` of a variable makes bundlers warn.
    return [Reflect.apply(Object(module).require, module, [file]), file];
  } catch (cause) {
    const { code, message } = /** @type {NodeJS.ErrnoException} */ (cause);
    // `npm run` works wherever the package is, whoever installed it, and with install scripts off.
    const remedy =
      code === 'ERR_DLOPEN_DISABLED'
        ? 'run Node with --allow-addons and without --no-addons'
        : `build it with: npm --prefix '${folder.replaceAll("'", "'\\''")}' run build`;
    const reason = message.split('\n')[0];
    throw new Error(`looptrace cannot load its addon (${reason}); ${remedy}`, { cause });
  }
}

const [native, addonPath] = loadAddon();

/** @param {string} list */
const words = (list) => list.trim().split(' ');

/**
 * @param {string[]} names
 * @returns {Record<string, number>}
 */
const numbered = (names) => Object.fromEntries(names.map((name, index) => [name, index]));

/**
 * @param {string} list as in `OPEN=1 CUT=2`
 * @returns {Record<string, number>}
 */
function bitsOf(list) {
  const entries = words(list).map((entry) => entry.split('='));
  return Object.fromEntries(entries.map(([name, bit]) => [name, Number(bit)]));
}

const DETAILS = /** @type {import('..').Detail[]} */ (words(native.constants.details));
const PHASES = /** @type {import('..').Phase[]} */ (words(native.constants.phases));
const KINDS = /** @type {import('..').Kind[]} */ (words(native.constants.kinds));
const TYPES = words(native.constants.types);
const NOTES = words(native.constants.notes);
/** @type {import('..').Place['queue'][]} */
const QUEUES = [null, 'tick', 'microtask'];
const SORTS = words(native.constants.sorts);
const ENDINGS = /** @type {(import('..').Ending['how'] | 'listenerError')[]} */ (
  words(native.constants.endings)
);
const Slot = numbered(words(native.constants.slots));
const Flag = bitsOf(native.constants.flags);

// Jest evaluates this file again for each test file, while the addon and its hooks live on.
native.shared ??= {
  slots: new Float64Array(new ArrayBuffer(8 * Object.keys(Slot).length)),
  hooks: new Map(),
  details: DETAILS.map(() => 0),
  lastOwner: 0,
  workListeners: new Set(),
  mailReaders: new Set(),
};

module.exports = {
  addonPath,
  bitsOf,
  native,
  shared: native.shared,
  numbered,
  words,
  DETAILS,
  ENDINGS,
  KINDS,
  NOTES,
  PHASES,
  QUEUES,
  SORTS,
  TYPES,
  Code: native.constants.codes,
  Flag,
  Slot,
  // What the threads of a process agree on; see `firstInProcess`.
  Topic: numbered(['settings', 'complainer', 'verdict']),
};
