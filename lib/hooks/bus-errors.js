'use strict';
// A listener for SIGBUS makes libuv take over that signal, and removing it restores the default.
// Either would take the guard off the rings' files; see addon/record/guard.h.

const { native } = require('../runtime/native');
const { replaceFunction } = require('./patch');

/** @type {import('.').MakePatch} */
module.exports = ({ bindings }) => {
  const { prototype } = bindings.signalWrap.Signal;
  const { SIGBUS } = bindings.constants.os.signals;

  /** @this {object} */
  function close() {
    prototype.close.call(this);
    native.renewGuard();
  }

  return replaceFunction(
    prototype,
    'start',
    (start) =>
      function (signal) {
        const error = start.call(this, signal);
        if (signal === SIGBUS) {
          this.close = close;
          native.renewGuard();
        }
        return error;
      },
  );
};
