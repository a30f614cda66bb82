'use strict';
// The environment in which the command runs a program, so that every Node under it loads a preload.

const path = require('node:path');
const { VARIABLES } = require('../options');
const { quoted, withFacts } = require('./tree');

const REGISTER = path.resolve(__dirname, '../register.js');
const FILES_PER_RUN = 256;

/**
 * `--import` would run a CommonJS entry inside a microtask, and so change its order.
 * @param {NodeJS.ProcessEnv} env
 * @param {string} file
 * @returns {NodeJS.ProcessEnv}
 */
const withPreload = (env, file) => ({
  ...env,
  NODE_OPTIONS: `--require ${quoted(file)} ${env.NODE_OPTIONS ?? ''}`.trim(),
});

/**
 * @param {import('../options').Settings} settings whose `dir` is the run's own folder
 * @param {string} notices
 */
function recordingEnvironment(settings, notices) {
  const variables = Object.fromEntries(
    Object.entries({ ...settings, keep: FILES_PER_RUN })
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => [
        VARIABLES[/** @type {keyof typeof VARIABLES} */ (name)],
        String(value),
      ]),
  );
  const preload = withFacts(REGISTER, { ...variables, folder: settings.dir, notices });
  return withPreload({ ...process.env, ...variables }, preload);
}

module.exports = { recordingEnvironment, withPreload };
