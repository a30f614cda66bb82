'use strict';
// looptrace [run] script.js, and looptrace [run] -- command

const path = require('node:path');
const { DEFAULT_KEEP } = require('../files/rings');
const { DEFAULT_FOLDER, removeFolder } = require('../files/folders');
const { badOption, settingsFromVariables, START_OPTIONS, VARIABLES } = require('../options');
const { quoted, withFacts } = require('../preload/tree');
const { readArguments, TIMELINE_FLAGS } = require('./arguments');
const { dieBy, runChild } = require('./child');
const { passDescriptors } = require('./descriptors');
const { relayNotices } = require('./notices');
const { gatherWatched, makeRunFolder } = require('./run-folder');
const printTimelines = require('./timelines');
const { filesUnder, warn } = require('./traces');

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

/**
 * @param {import('../options').Settings} settings
 * @param {string} notices
 * @returns {NodeJS.ProcessEnv}
 */
function environmentFor(settings, notices) {
  const variables = Object.fromEntries(
    Object.entries(settings)
      .filter(([, value]) => value !== undefined)
      .map(([name, value]) => [
        VARIABLES[/** @type {keyof typeof VARIABLES} */ (name)],
        String(value),
      ]),
  );
  const preload = withFacts(REGISTER, { ...variables, folder: settings.dir, notices });
  // `--import` would run a CommonJS entry inside a microtask, and so change its order.
  const options = `--require ${quoted(preload)} ${process.env.NODE_OPTIONS ?? ''}`.trim();
  return { ...process.env, ...variables, NODE_OPTIONS: options };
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
  const descriptors = passDescriptors();
  const notices = relayNotices(folder);
  const settings = {
    ...asked,
    bufferSize: size ?? asked.bufferSize,
    dir: folder,
    keep: FILES_PER_RUN,
  };
  const command = hasDashes ? operands : [process.execPath, ...operands];

  const { status, signal } = await runChild(
    command,
    environmentFor(settings, notices.file),
    descriptors,
  ).catch((error) => {
    notices.stop();
    removeFolder(folder);
    throw error;
  });
  try {
    const hasComplaints = notices.stop();
    gatherWatched(folder);
    if (filesUnder(folder).length > 0) {
      printTimelines(folder, { all, limit });
    } else {
      removeFolder(folder);
      if (!hasComplaints)
        warn('nothing was recorded: no Node process ran that could load looptrace');
    }
  } catch (error) {
    // The program's own status matters more.
    warn(/** @type {Error} */ (error).message);
  }
  return signal ? dieBy(signal) : (status ?? 0);
};
