'use strict';
// `testEnvironment: 'looptrace/jest'` is Jest's node environment, traced. With any other
// environment, `setupFilesAfterEnv: ['looptrace/jest']` does the same.

const { isInSandbox, requireOutside } = require('./outside');

/** @typedef {import('../runtime/addon').Untyped} Untyped */

/** @type {typeof import('./jest-events')} */
const { handlerFor } = requireOutside('./jest-events.js');

const misplaced = () =>
  new Error(
    "looptrace/jest belongs in Jest's testEnvironment (or --env), or from Jest 30 on in setupFilesAfterEnv",
  );

/** The one that the running Jest came with, wherever the package manager has put it. */
function nodeEnvironment() {
  const runner = Object.keys(require.cache).find((file) => file.includes('/jest-runner/build/'));
  if (runner === undefined) throw misplaced();
  return require('node:module').createRequire(runner)('jest-environment-node').TestEnvironment;
}

if (isInSandbox) {
  const handlers = /** @type {Untyped} */ (globalThis)[Symbol.for('EVENT_HANDLERS')];
  if (handlers === undefined) throw misplaced();
  handlers.push(handlerFor(globalThis));
} else {
  module.exports = class LooptraceEnvironment extends nodeEnvironment() {
    #handle = handlerFor(this.global);

    /**
     * @param {Untyped} event
     * @param {Untyped} state
     */
    handleTestEvent(event, state) {
      this.#handle(event, state);
    }
  };
}
