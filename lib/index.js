'use strict';
// The public API. Only what `mark` and `where` need is loaded before it is asked for.

const keepingRegExpStatics = require('./hooks/regexp-statics');
const { obstacle } = require('./runtime/host');

/**
 * Where the addon cannot be had, a program that only calls `mark` and `where` still runs. A bundle
 * that runs under the preload uses that copy's.
 * @returns {typeof import('./marks')}
 */
function marksWithoutAddon() {
  /** @type {import('./runtime/addon').Untyped} */
  const Module = process.getBuiltinModule ? process.getBuiltinModule('module') : {};
  const preloaded = Object.values(Module._cache || {}).find(
    ({ id, exports }) => String(id).endsWith('/lib/recorder.js') && exports.startRecorder,
  );
  return preloaded ? preloaded.require('./marks') : { mark() {}, where: () => null };
}

const { mark, where } = obstacle()
  ? marksWithoutAddon()
  : keepingRegExpStatics(() => require('./marks'));

/**
 * @template T
 * @param {() => T} action
 */
function withAddon(action) {
  const error = obstacle();
  if (error) throw error;
  return keepingRegExpStatics(action);
}

/** @type {typeof import('.').start} */
function start(options) {
  return withAddon(() => {
    const { checkOptions, START_OPTIONS } = require('./options');
    return require('./recorder').startRecorder(checkOptions(options, START_OPTIONS));
  });
}

/** @type {typeof import('.').record} */
function record(fn, options) {
  const error = obstacle();
  if (error) return Promise.reject(error);
  return keepingRegExpStatics(() => require('./record')).record(fn, options);
}

/** @type {typeof import('.').load} */
function load(path) {
  return withAddon(() => require('./trace/trace').loadTrace(path));
}

/** @type {typeof import('.').diff} */
function diff(a, b) {
  return withAddon(() => {
    const { imageOf } = require('./trace/trace');
    return require('./report/diff').diff(imageOf(a), imageOf(b));
  });
}

module.exports = { start, record, mark, where, load, diff };
