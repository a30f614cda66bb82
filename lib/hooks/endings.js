'use strict';
// The two ways in which JavaScript ends a thread before its loop has run out of work.

const { existsSync } = require('node:fs');
const { isProxy } = require('node:util').types;
const { native } = require('../runtime/native');
const { allOf, beforeMethods, lookingLike, replaceFunction } = require('./patch');

const { toString: sourceOf } = Function.prototype;
const LONGEST_LINE = 300;
const LONGEST_NAME = 80;
const MOST_TIMERS_READ = 1000;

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
 * It runs no getter of the program's. Reading a stack may call the program's `prepareStackTrace`,
 * so that is done only for an error that Node is about to print.
 * @type {import('../runtime/addon').Links['describeError']}
 */
function describeError(error, isFatal) {
  if (typeof error !== 'function' && (typeof error !== 'object' || error === null))
    return [`a thrown ${error === null ? 'null' : typeof error}`, firstLineOf(String(error))];
  if (isProxy(error)) return ['Proxy', ''];
  const message = ownText(error, 'message') || domText(error, 'message');
  const frames = isFatal ? framesOf(ownText(error, 'stack'), message) : [];
  const names = [classOf(error), ownText(error, 'code') || domText(error, 'name')].map((name) =>
    firstLineOf(name.slice(0, LONGEST_NAME)),
  );
  return [[...names, ...frames].join('\n'), firstLineOf(message)];
}

/**
 * A timer that would itself have ended the process is no work that an exit cuts off.
 * @param {import('./internals').Internals} internals
 */
function noteDeadlines({ modules: { timers } }) {
  let left = MOST_TIMERS_READ;
  for (const list of Object.values(timers.timerListMap)) {
    for (let timer = list._idleNext; timer !== list && left-- > 0; timer = timer._idleNext) {
      const callback = timer._onTimeout;
      if (typeof callback === 'function' && sourceOf.call(callback).includes('process.exit'))
        native.noteDeadline(timer[timers.async_id_symbol]);
    }
  }
}

/**
 * Brings the tally up to date, which otherwise happens before the loop sleeps.
 * @param {import('./internals').Internals} internals
 */
function takeCensus({ bindings, modules: { timers } }) {
  /** @type {import('../runtime/addon').Untyped[]} */
  const resources = bindings.asyncWrap.execution_async_resources;
  const running = resources.filter(
    (each) => each instanceof timers.Timeout && each.hasRef() && !each._repeat && !each._destroyed,
  );
  native.takeCensus(running.length);
}

/** @type {import('.').MakePatch} */
const followEndings = (internals) =>
  allOf([
    // A tick that throws leaves its drain without a word. The first sign of it is that Node's C++
    // calls this function, and `uncaughtException` listeners run inside that call.
    replaceFunction(internals.process, '_fatalException', (original) => {
      const standIn = lookingLike(original, native.observeErrors(original));
      // It has no name, and stack traces call it after the property that no longer holds it.
      Reflect.defineProperty(original, 'name', { value: '_fatalException' });
      return standIn;
    }),
    // `process.exit` calls it once the `exit` listeners have run.
    beforeMethods(internals.process, ['reallyExit'], () => {
      takeCensus(internals);
      native.noteExit();
      noteDeadlines(internals);
    }),
  ]);

module.exports = { describeError, followEndings, takeCensus };
