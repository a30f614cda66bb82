'use strict';
// The body of an ES module, and a script on stdin, run inside a step of Node's, which is named after
// them here.

const { native } = require('../runtime/native');
const { TOP_LEVEL } = require('../trace/kinds');
const { allOf, onLookUp } = require('./patch');

/** @param {string} file */
function nameStepAfter(file) {
  const site = native.usersSite(TOP_LEVEL, file, 1, 1);
  if (site) native.nameStep(site);
}

/**
 * Node sets `process._eval` once it has read the script, and then runs that, which so sees no trace of this.
 * @param {NodeJS.Process} process
 * @returns {import('./patch').Patch}
 */
function onScriptRead(process) {
  /** @param {unknown} value */
  function set(value) {
    const plain = { value, writable: true, enumerable: true, configurable: true };
    Reflect.defineProperty(process, '_eval', plain);
    nameStepAfter('[stdin]');
  }
  return {
    apply() {
      if (process.argv[1] === '-' && !('_eval' in process))
        Reflect.defineProperty(process, '_eval', { set, configurable: true });
    },
    revert() {
      if (Object.getOwnPropertyDescriptor(process, '_eval')?.set === set)
        Reflect.deleteProperty(process, '_eval');
    },
  };
}

/** @type {import('.').MakePatch} */
module.exports = ({ bindings, process }) =>
  allOf([
    onLookUp(bindings.moduleWrap.ModuleWrap.prototype, ['evaluate', 'evaluateSync'], ({ url }) => {
      if (url.startsWith('file:')) nameStepAfter(url);
    }),
    onScriptRead(process),
  ]);
