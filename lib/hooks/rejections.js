'use strict';
// Node files each unhandled rejection in a map of its own just before it reports it. A program would
// see a stand-in for `process.emit`, but cannot see this.

const { isWeakMap } = require('node:util').types;
const { overrideMethods } = require('./patch');

/**
 * @param {import('./internals').Internals} internals
 * @param {(reason: unknown, promise: object) => void} observer
 */
module.exports = function onUnhandledRejection({ findInClosure, modules }, observer) {
  const reported = findInClosure(
    modules.rejections.listenForRejections,
    'its map of rejections',
    isWeakMap,
  );
  return overrideMethods(reported, (inherited) => ({
    __proto__: inherited,
    /**
     * @param {object} promise
     * @param {{ reason: unknown }} info
     */
    set(promise, info) {
      inherited.set.call(this, promise, info);
      try {
        observer(info.reason, promise);
      } catch {}
      return this;
    },
  }));
};
