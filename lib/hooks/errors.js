'use strict';
// The text of an uncaught error, for the ending. It runs no code of the program's that Node would not.

const { existsSync } = require('node:fs');
const { isProxy } = require('node:util').types;
const { shared } = require('../runtime/native');
const locatorOf = require('./locations');

const { toString: sourceOf } = Function.prototype;
const LONGEST_LINE = 300;
const LONGEST_NAME = 80;
// A listener may first close servers and flush logs.
const RECENT_MS = 60_000;

/**
 * @typedef {import('./internals').Internals} Internals
 * @typedef {import('../runtime/addon').ErrorText} ErrorText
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

/**
 * No regular expression, since an `exit` listener may be about to read `RegExp.$1`.
 * @param {string} line
 */
const placeIn = (line) =>
  line.endsWith(')')
    ? line.slice(line.indexOf('(') + 1, -1)
    : line.trim().replace('at async ', '').replace('at ', '');

/** @param {string} line */
function isInLocalFile(line) {
  const file = placeIn(line).split(':').slice(0, -2).join(':');
  try {
    return existsSync(file.startsWith('file:') ? new URL(file) : file);
  } catch {
    // It is no URL, or Node's permission model is on.
    return false;
  }
}

/** @param {string} line */
function isFrame(line) {
  const place = placeIn(line);
  const isPosition =
    place.split(':').length > 2 &&
    place
      .split(':')
      .slice(-2)
      .every((part) => Number(part) > 0);
  return (
    line.startsWith('    at ') &&
    (isPosition || place === '<anonymous>' || place.startsWith('index '))
  );
}

/** @param {object} error */
function classOf(error) {
  for (let at = error; at !== null && !isProxy(at); at = Object.getPrototypeOf(at)) {
    const maker = Object.getOwnPropertyDescriptor(at, 'constructor')?.value;
    const name = typeof maker === 'function' && !isProxy(maker) && ownText(maker, 'name');
    if (name) return name;
  }
  return 'Object';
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

/**
 * V8 adds the key that a method was called by, which may have come from a request.
 * @param {string} frame
 */
function withoutKey(frame) {
  const [start, end] = [frame.indexOf(' [as '), frame.lastIndexOf('] (')];
  return start === -1 || end < start ? frame : frame.slice(0, start) + frame.slice(end + 1);
}

/** @param {string[]} lines */
function runsOfFrames(lines) {
  /** @type {string[][]} */
  const runs = [[]];
  for (const line of lines) {
    if (isFrame(line)) runs[runs.length - 1].push(line.trim());
    else runs.push([]);
  }
  return runs;
}

/**
 * The frames follow the message, which may quote another stack. If the message has changed since
 * the stack was written, nothing tells where it ended, so only places in local files are believed.
 * @param {string} stack
 * @param {string} message
 */
function framesOf(stack, message) {
  const at = message === '' ? -1 : stack.indexOf(`: ${message}\n`);
  const lines = stack.slice(at === -1 ? 0 : at + message.length + 2).split('\n');
  const runs = runsOfFrames(lines.slice(1));
  const isSure = (at !== -1 || !lines[0].includes(': ')) && runs[0].length > 0;
  if (isSure) return runs[0];
  return runs.findLast((run) => run.length > 0)?.filter(isInLocalFile) ?? [];
}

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
 * That place as a list of frames.
 * @param {Internals} internals
 * @param {unknown} error
 */
function originOf(internals, error) {
  const position = positionOf(internals, error);
  if (position === undefined || !isInLocalFile(position.join(':'))) return [];
  return [`at ${locatorOf(internals)(...position).join(':')}`];
}

/**
 * @param {Internals} internals
 * @param {unknown} error
 * @param {boolean} readsStack which may call the program's getters and `prepareStackTrace`
 * @returns {ErrorText}
 */
function textOf(internals, error, readsStack) {
  if (typeof error !== 'function' && (typeof error !== 'object' || error === null))
    return [`a thrown ${error === null ? 'null' : typeof error}`, firstLineOf(String(error))];
  if (isProxy(error)) return ['Proxy', ''];
  const message = ownText(error, 'message') || domText(error, 'message');
  const names = [classOf(error), ownText(error, 'code') || domText(error, 'name')].map((name) =>
    firstLineOf(name.slice(0, LONGEST_NAME)),
  );
  const stack = readsStack ? framesOf(ownText(error, 'stack'), message) : [];
  const origin = !readsStack || names[0] === 'SyntaxError' ? originOf(internals, error) : [];
  const isRepeated = origin.length > 0 && stack[0]?.includes(placeIn(origin[0]));
  const frames = [...(isRepeated ? [] : origin), ...stack.map(withoutKey)];
  return [[...names, ...frames].join('\n'), firstLineOf(message)];
}

/**
 * Whether its stack can be read with no call of the program's.
 * @param {Internals} internals
 * @param {object} error
 */
function isQuiet(internals, error) {
  const format = Object.getOwnPropertyDescriptor(Error, 'prepareStackTrace');
  if (format && format.value !== internals.modules.errors.ErrorPrepareStackTrace) return false;
  for (let at = error; at !== null; at = Object.getPrototypeOf(at)) {
    if (isProxy(at)) return false;
    for (const key of ['name', 'message', 'code']) {
      const { get, value } = Object.getOwnPropertyDescriptor(at, key) ?? {};
      if (get || Object(value) === value) return false;
    }
  }
  return true;
}

/**
 * An error or a rejection is about to go to the program's listeners, which may exit for it.
 * @param {Internals} internals
 * @param {unknown} error
 */
function noteError(internals, error) {
  const text = textOf(internals, error, false);
  const weak = Object(error) === error ? new WeakRef(Object(error)) : undefined;
  shared.latestError = { error: weak, text, time: internals.now() };
  return text;
}

/**
 * @param {Internals} internals
 * @returns {ErrorText}
 */
function describeRecentError(internals) {
  const latest = shared.latestError;
  if (latest === undefined || internals.now() - latest.time > RECENT_MS) return ['', ''];
  const error = latest.error?.deref();
  return error && isQuiet(internals, error) ? textOf(internals, error, true) : latest.text;
}

/**
 * @param {Internals} internals
 * @param {unknown} error one whose stack Node is about to print
 */
const describeFatalError = (internals, error) => textOf(internals, error, true);

module.exports = { describeFatalError, describeRecentError, noteError, positionOf };
