'use strict';
// looptrace [run] script.js, and looptrace [run] -- command

const fs = require('node:fs');
const path = require('node:path');
const { DEFAULT_FOLDER, DEFAULT_KEEP } = require('../files');
const { badOption, settingsFromVariables, START_OPTIONS, VARIABLES } = require('../options');
const { readArguments, TIMELINE_FLAGS } = require('./arguments');
const { dieBy, runChild } = require('./child');
const makeRunFolder = require('./run-folder');
const printTimelines = require('./timelines');
const { warn } = require('./traces');

const { bufferSize, ...SAME_NAMES } = START_OPTIONS;
const FLAGS = { ...SAME_NAMES, buffer: bufferSize, 'buffer-size': bufferSize, ...TIMELINE_FLAGS };
const REGISTER = path.resolve(__dirname, '../register.js');
const FILES_PER_RUN = 256;

/** @param {string[]} operands */
function checkScript(operands) {
  const [script] = operands;
  try {
    // Node's own search, which also finds `app` and `.`.
    require.resolve(path.resolve(script));
  } catch {
    throw new Error(
      `cannot find the script ${script}; for a command, use: looptrace -- ${operands.join(' ')}`,
    );
  }
}

/** @param {import('../options').Settings} settings */
function environmentFor(settings) {
  // `--import` would run a CommonJS entry inside a microtask, and so change its order.
  const preload = `--require "${REGISTER.replace(/["\\]/g, '\\$&')}"`;
  /** @type {NodeJS.ProcessEnv} */
  const env = {
    ...process.env,
    NODE_OPTIONS: `${preload} ${process.env.NODE_OPTIONS ?? ''}`.trim(),
  };
  for (const [name, value] of Object.entries(settings)) {
    if (value !== undefined)
      env[VARIABLES[/** @type {keyof typeof VARIABLES} */ (name)]] = String(value);
  }
  return env;
}

/** @param {string[]} args */
module.exports = async function run(args) {
  const { values, operands, hasDashes } = readArguments(args, FLAGS, true);
  if (operands.length === 0) throw badOption('no script to run; see looptrace --help');
  if (!hasDashes) checkScript(operands);

  const { all, limit, buffer, 'buffer-size': size = buffer, ...flags } = values;
  /** @type {import('../options').Settings} */
  const asked = {
    detail: 'stacks',
    console: true,
    ...settingsFromVariables(process.env),
    ...flags,
  };
  const folder = makeRunFolder(asked.dir ?? DEFAULT_FOLDER, asked.keep ?? DEFAULT_KEEP);
  const env = environmentFor({
    ...asked,
    bufferSize: size ?? asked.bufferSize,
    dir: folder,
    keep: FILES_PER_RUN,
  });

  const { status, signal } = await runChild(
    hasDashes ? operands : [process.execPath, ...operands],
    env,
  ).catch((error) => {
    fs.rmdirSync(folder);
    throw error;
  });
  try {
    printTimelines(folder, { all, limit });
  } catch (error) {
    // The program's own status matters more.
    warn(/** @type {Error} */ (error).message);
  }
  return signal ? dieBy(signal) : (status ?? 0);
};
