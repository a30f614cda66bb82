'use strict';
// Messages to workers. Their class takes milliseconds to load, so it is hooked only once it is in use.

const { Relation, fact } = require('./facts');
const { beforeMethods } = require('./patch');

/** @param {import('./internals').Internals} internals */
function followMessages({ modules, process }) {
  /** @type {import('./patch').Patch | undefined} */
  let patch;
  function watch() {
    patch ??= beforeMethods(modules.workers.Worker.prototype, ['postMessage'], () =>
      fact(Relation.sent, 0, 0, 0),
    );
    patch.apply();
  }
  return {
    watch,
    apply() {
      if (process.moduleLoadList.includes('NativeModule internal/worker')) watch();
    },
    revert: () => patch?.revert(),
  };
}

module.exports = followMessages;
