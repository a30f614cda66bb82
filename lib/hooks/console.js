'use strict';
// Console lines: what is given to a console, to pino, or straight to stdout or stderr. Each is taken
// as finished text, since formatting the arguments a second time would run the user's getters twice.

const { isUtf8 } = require('node:buffer');
const { TextDecoder, types } = require('node:util');
const { runInNewContext } = require('node:vm');
const { native, shared, Slot } = require('../runtime/native');
const { allOf, frameless, onChannel, replaceFunction } = require('./patch');

// Made in a context of its own, so that its matches leave the program's `RegExp.$1` alone.
/** @type {RegExp} */
const TERMINAL_ESCAPES = runInNewContext(
  String.raw`/\x1b(\[[0-?]*[ -/]*[@-~]|\][^\x07\x1b]*(\x07|\x1b\\)|[ -/]*[0-~])/g`,
);

// More than a label holds, even without its colours.
const LONGEST_CHUNK = 4096;
const ECHO_LENGTH = 200;
const LOGGED_KEPT = 1000;
const NOT_TEXT = ['hex', 'base64', 'base64url'];
const PINO_HOOKS = Symbol.for('pino.hooks');
const decoder = new TextDecoder();
const [bufferOf, offsetOf, lengthOf] = ['buffer', 'byteOffset', 'byteLength'].map(
  (name) =>
    /** @type {() => any} */ (
      Object.getOwnPropertyDescriptor(Object.getPrototypeOf(Uint8Array.prototype), name)?.get
    ),
);

/** @param {string} text */
const mark = (text) =>
  native.markConsoleLine(text.includes('\x1b') ? text.replace(TERMINAL_ESCAPES, '') : text);

/** @param {string} text */
const headOf = (text) => text.slice(0, ECHO_LENGTH).split('\n', 1)[0].trimEnd();

/**
 * For a line that may go to stdout or stderr next.
 * @param {string} text
 */
function markAhead(text) {
  shared.echo = headOf(text);
  mark(text);
}

/** @type {Set<string>} The heads of pino's latest lines, which its destination may print at any time. */
const logged = new Set();

/** @param {string} line */
function markLogged(line) {
  if (logged.add(headOf(line)).size > LOGGED_KEPT)
    logged.delete(String(logged.keys().next().value));
  markAhead(line);
}

/**
 * @param {string} text
 * @returns {string | undefined} nothing, if it has none of pino's lines
 */
function withoutLogged(text) {
  if (logged.size === 0) return undefined;
  const lines = text.split('\n');
  const others = lines.filter((line) => !logged.has(headOf(line)));
  if (others.length === lines.length) return undefined;
  // The last may be the start of one.
  return (text.length < LONGEST_CHUNK ? others : others.slice(0, -1)).join('\n');
}

/**
 * Runs none of the program's getters or constructors.
 * @param {unknown} chunk
 * @param {unknown} encoding
 */
function textOf(chunk, encoding) {
  if (typeof chunk === 'string')
    return typeof encoding === 'string' && NOT_TEXT.includes(encoding.toLowerCase()) ? '' : chunk;
  const length = types.isUint8Array(chunk) ? lengthOf.call(chunk) : 0;
  if (length === 0) return '';
  const kept = Math.min(length, LONGEST_CHUNK);
  const bytes = new Uint8Array(bufferOf.call(chunk), offsetOf.call(chunk), kept);
  return length > kept || isUtf8(bytes) ? decoder.decode(bytes) : '';
}

/**
 * @param {unknown} chunk
 * @param {unknown} encoding
 */
function markChunk(chunk, encoding) {
  const { echo } = shared;
  shared.echo = undefined;
  // In a test run, these are the runner's reports.
  if (shared.testRun && shared.slots[Slot.owner] === 0) return;
  const text = textOf(chunk, encoding).slice(0, LONGEST_CHUNK);
  const isEcho = echo !== undefined && text.includes(echo) && (echo !== '' || text.includes('\n'));
  const fresh = withoutLogged(text) ?? (isEcho ? '' : text);
  if (fresh.trim() !== '') mark(fresh.trimEnd());
}

/**
 * Marks the second argument of each call of a method.
 * @param {object} console
 * @param {string | symbol} method
 */
const markLinesOf = (console, method) =>
  replaceFunction(console, method, (original) =>
    frameless(original, (_, line) => {
      markAhead(String(line));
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
  return allOf([
    markLinesOf(globalConsole, write),
    // pino buffers its lines, and so writes them from other work than that which logged them.
    onChannel(internals, 'tracing:pino_asJson:end', ({ instance, result }) => {
      // Such a hook may yet take a secret out of the line.
      const isFinal = instance[PINO_HOOKS]?.streamWrite === undefined;
      if (isFinal && typeof result === 'string') markLogged(result.trimEnd());
    }),
    {
      apply() {
        shared.markChunk = markChunk;
      },
      revert() {
        shared.markChunk = undefined;
        logged.clear();
      },
    },
  ]);
}

module.exports = { followGlobalConsole, markLinesOf, writeMethodOf };
