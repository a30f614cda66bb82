'use strict';
// What is sent to workers, and over TLS and HTTP/2. Their classes take milliseconds to load, so each
// is hooked only once it is in use.

const { Relation, fact } = require('./facts');
const { beforeMethods, onLookUp } = require('./patch');

const WRITES = [
  'writev',
  'writeBuffer',
  'writeAsciiString',
  'writeUtf8String',
  'writeUcs2String',
  'writeLatin1String',
];

const noteSending = () => fact(Relation.sent, 0, 0, 0);

/** @param {import('./internals').Internals} internals */
function followSenders({ modules, process }) {
  /** @type {Map<string, import('./patch').Patch>} */
  const patches = new Map();

  /**
   * @param {string} type of one of Node's resources
   * @param {object} [resource]
   */
  function watch(type, resource) {
    if (type !== 'WORKER' && type !== 'TLSWRAP' && type !== 'HTTP2STREAM') return;
    const patch =
      patches.get(type) ??
      (type === 'WORKER'
        ? beforeMethods(modules.workers.Worker.prototype, ['postMessage'], noteSending)
        : onLookUp(Object.getPrototypeOf(resource), WRITES, noteSending));
    patches.set(type, patch);
    patch.apply();
  }

  return {
    watch,
    apply() {
      if (process.moduleLoadList.includes('NativeModule internal/worker')) watch('WORKER');
    },
    revert() {
      for (const patch of patches.values()) patch.revert();
    },
  };
}

module.exports = { WRITES, followSenders };
