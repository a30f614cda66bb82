'use strict';
// Loads the engine's binary, which lies beside the addon's.

const path = require('node:path');
const { addonPath } = require('../runtime/native');

/** @returns {import('./types').Engine} It does nothing until it is started. */
function loadEngine() {
  const { arch, platform } = process;
  if (platform !== 'linux' || !['x64', 'arm64'].includes(arch))
    throw new Error(`schedules need Linux on x64 or arm64, and this is ${platform} on ${arch}`);
  const name = path.basename(addonPath, '.node').replace('looptrace', 'schedule');
  const engine = { exports: /** @type {import('./types').Engine} */ ({}) };
  try {
    process.dlopen(engine, path.join(path.dirname(addonPath), `${name}.so`));
  } catch (cause) {
    const { message } = /** @type {Error} */ (cause);
    throw new Error(`cannot load the engine of schedules (${message}); build looptrace again`);
  }
  return engine.exports;
}

module.exports = { loadEngine };
