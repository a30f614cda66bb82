'use strict';
// Jest, and Vitest's vm pools, evaluate a setup file anew inside each test file's sandbox. The core
// is loaded outside it: once a process, and out of reach of mocks, transforms and fake timers.

const { runInThisContext } = require('node:vm');

/** @type {typeof globalThis} */
const realGlobal = runInThisContext('globalThis');

module.exports = {
  isInSandbox: realGlobal !== globalThis,
  requireOutside: realGlobal.process.getBuiltinModule('module').createRequire(__filename),
};
