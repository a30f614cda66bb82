'use strict';
// Jest, and Vitest's vm pools, evaluate a setup file anew inside each test file's sandbox. The core
// is loaded outside it: once a process, and out of reach of mocks, transforms and fake timers.

const { runInThisContext } = require('node:vm');

/** @type {typeof globalThis} */
const realGlobal = runInThisContext('globalThis');
const { process } = realGlobal;

// A Node without `getBuiltinModule` cannot be traced, but `startRun` must be reached to say so.
/** @type {import('../runtime/addon').Untyped} */
const Module =
  process.getBuiltinModule?.('module') ?? process.mainModule?.constructor ?? require('node:module');

module.exports = {
  isInSandbox: realGlobal !== globalThis,
  requireOutside: /** @type {NodeJS.Require} */ (Module.createRequire(__filename)),
};
