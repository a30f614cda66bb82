'use strict';
// The text of an uncaught error, for the ending. It runs no code of the program's that Node would not.

const { isProxy } = require('node:util').types;
const { shared } = require('../runtime/native');
const { framesOf, isLocalFile } = require('./error-frames');
const locatorOf = require('./locations');

const { toString: sourceOf } = Function.prototype;
const LONGEST_LINE = 300;
const LONGEST_NAME = 80;
// A listener may first close servers and flush logs.
const RECENT_MS = 60_000;

/**
 * @typedef {import('./internals').Internals} Internals
 * @typedef {import('../runtime/addon').ErrorText} ErrorText
 * @typedef {import('../runtime/addon').ErrorOutline} Outline
 * @typedef {import('../runtime/addon').KeptError} KeptError
 */

/**
 * @param {object} error
 * @param {string} key
 */
function ownText(error, key) {
  const { value, get } = Object.getOwnPropertyDescriptor(error, key) ?? {};
  const isV8s = key === 'stack' && get && sourceOf.call(get).includes('[native code]');
  const text = isV8s ? get.call(error) : value;
  return typeof text === 'string' || typeof text === 'number' ? String(text) : '';
}

/** @param {string} text */
const firstLineOf = (text) => text.slice(0, LONGEST_LINE).split('\n')[0];

/** @param {object} error */
function classOf(error) {
  for (let at = error; at !== null && !isProxy(at); at = Object.getPrototypeOf(at)) {
    const maker = Object.getOwnPropertyDescriptor(at, 'constructor')?.value;
    const name = typeof maker === 'function' && !isProxy(maker) && ownText(maker, 'name');
    if (name && name !== 'Object') return name;
  }
  return Error.isError(error) ? 'Error' : 'Object';
}

/**
 * A DOMException keeps its name and message behind getters of Node's.
 * @param {object} error
 * @param {string} key
 */
function domText(error, key) {
  if (classOf(error) !== 'DOMException') return '';
  try {
    return String(Reflect.get(DOMException.prototype, key, error));
  } catch {
    // It is of another class with that name.
    return '';
  }
}

/** @param {object} error */
const messageOf = (error) => ownText(error, 'message') || domText(error, 'message');

/**
 * Where the error was made, or for a script that does not parse, where it went wrong.
 * @param {Internals} internals
 * @param {unknown} error
 * @returns {[string, number, number] | undefined}
 */
function positionOf(internals, error) {
  const at = Error.isError(error) && internals.bindings.errors.getErrorSourcePositions(error);
  const file = at?.scriptResourceName;
  // Once a stack has been read, V8 gives the place of whoever asks.
  if (typeof file !== 'string' || file === __filename) return undefined;
  return [file, at.lineNumber, at.startColumn + 1];
}

/**
 * What can be told without reading its stack, which may call the program's getters and
 * `prepareStackTrace`.
 * @param {Internals} internals
 * @param {unknown} thrown
 * @returns {Outline}
 */
function outlineOf(internals, thrown) {
  if (Object(thrown) !== thrown) {
    const name = `a thrown ${thrown === null ? 'null' : typeof thrown}`;
    return { name, code: '', message: firstLineOf(String(thrown)) };
  }
  const error = Object(thrown);
  if (isProxy(error)) return { name: 'Proxy', code: '', message: '' };
  const code = ownText(error, 'code') || domText(error, 'name');
  return {
    name: classOf(error),
    // Some programs put a sentence there.
    code: code.includes(' ') ? '' : code,
    message: firstLineOf(messageOf(error)),
    position: positionOf(internals, error),
  };
}

/**
 * @param {Internals} internals
 * @param {Outline} outline
 * @param {string[]} [stack] its frames, if they could be read
 * @returns {ErrorText}
 */
function textOf(internals, { name, code, message, position }, stack) {
  const frames = stack ?? [];
  // A stack does not show where a script failed to parse.
  if (position && (stack === undefined || name === 'SyntaxError') && isLocalFile(position[0])) {
    const place = locatorOf(internals)(...position).join(':');
    if (!frames[0]?.includes(place)) frames.unshift(`at ${place}`);
  }
  const names = [name, code].map((text) => firstLineOf(text.slice(0, LONGEST_NAME)));
  return [[...names, ...frames].join('\n'), message];
}

/**
 * @param {Internals} internals
 * @param {unknown} error one whose stack Node is about to print
 */
function describeFatalError(internals, error) {
  const object = Object(error);
  const stack = isProxy(object) ? [] : framesOf(ownText(object, 'stack'), messageOf(object));
  return textOf(internals, outlineOf(internals, error), stack);
}

/**
 * Whether its stack can be read with no call of the program's.
 * @param {Internals} internals
 * @param {object} error
 */
function isQuiet(internals, error) {
  const format = Object.getOwnPropertyDescriptor(Error, 'prepareStackTrace');
  if (format && format.value !== internals.modules.errors.ErrorPrepareStackTrace) return false;
  for (let at = error; at !== null && !isProxy(at); at = Object.getPrototypeOf(at)) {
    for (const key of ['name', 'message', 'code']) {
      const { get, value } = Object.getOwnPropertyDescriptor(at, key) ?? {};
      if (get || Object(value) === value) return false;
    }
    // An error of another context is formatted by that context's `prepareStackTrace`.
    if (at === Object.prototype) return true;
  }
  return false;
}

/**
 * An error is kept for the case that the program's listener exits later.
 * @param {Internals} internals
 * @param {unknown} error
 * @returns {KeptError}
 */
const keep = (internals, error) => ({
  error: Object(error) === error ? new WeakRef(Object(error)) : undefined,
  outline: outlineOf(internals, error),
  time: internals.now(),
});

/**
 * @param {Internals} internals
 * @param {KeptError} [kept]
 */
const ifRecent = (internals, kept) =>
  kept && internals.now() - kept.time <= RECENT_MS ? kept : undefined;

/**
 * @param {Internals} internals
 * @param {unknown} reason
 */
function noteRejection(internals, reason) {
  shared.rejection = keep(internals, reason);
}

/**
 * @param {Internals} internals
 * @param {unknown} error one that is about to go to the program's listeners
 */
function noteError(internals, error) {
  const kept = keep(internals, error);
  // What goes wrong on the way out does not displace the first error.
  shared.thrown = ifRecent(internals, shared.thrown) ?? kept;
  return textOf(internals, kept.outline);
}

/**
 * @param {Internals} internals
 * @param {unknown} error one whose listener is exiting
 */
const describeHandledError = (internals, error) =>
  isQuiet(internals, Object(error))
    ? describeFatalError(internals, error)
    : textOf(internals, outlineOf(internals, error));

/**
 * @param {Internals} internals
 * @param {KeptError} [kept]
 * @returns {ErrorText}
 */
function describeKept(internals, kept) {
  const recent = ifRecent(internals, kept);
  if (recent === undefined) return ['', ''];
  const error = recent.error?.deref();
  return error && isQuiet(internals, error)
    ? describeFatalError(internals, error)
    : textOf(internals, recent.outline);
}

/** @param {Internals} internals */
const describeRejection = (internals) => describeKept(internals, shared.rejection);

/** @param {Internals} internals */
const describeRecentError = (internals) =>
  describeKept(internals, ifRecent(internals, shared.thrown) ?? shared.rejection);

module.exports = {
  describeFatalError,
  describeHandledError,
  describeRecentError,
  describeRejection,
  noteError,
  noteRejection,
  positionOf,
};
