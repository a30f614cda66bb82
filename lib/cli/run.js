'use strict';
// looptrace [run] script.js, and looptrace [run] -- command

const { DEFAULT_KEEP } = require('../files/rings');
const { DEFAULT_FOLDER, removeFolder } = require('../files/folders');
const { settingsFromVariables, START_OPTIONS } = require('../options');
const { recordingEnvironment } = require('../preload/environment');
const { readArguments, TIMELINE_FLAGS } = require('./arguments');
const { dieBy, runChild } = require('./child');
const { passDescriptors } = require('./descriptors');
const { relayNotices } = require('./notices');
const { PROGRAM_FLAGS, commandOf, restarts } = require('./program');
const { gatherWatched, makeRunFolder } = require('./run-folder');
const { Timelines } = require('./timelines');
const { filesUnder, noteSignal, warn } = require('./traces');

const { bufferSize, ...SAME_NAMES } = START_OPTIONS;
const FLAGS = {
  ...SAME_NAMES,
  buffer: bufferSize,
  'buffer-size': bufferSize,
  ...TIMELINE_FLAGS,
  ...PROGRAM_FLAGS,
};

/** @param {string[]} args */
module.exports = async function run(args) {
  const { values, operands, hasDashes } = readArguments(args, FLAGS, true);
  const {
    all,
    limit,
    buffer,
    'buffer-size': size = buffer,
    eval: code,
    print,
    watch,
    ...flags
  } = values;
  const command = commandOf({ code, print, watch }, operands, hasDashes);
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
  };
  const timelines = new Timelines(folder, { all, limit });
  const watching = restarts(command) ? timelines.printEachRun() : undefined;

  const { status, signal, pid } = await runChild(
    command,
    recordingEnvironment(settings, notices.file),
    descriptors,
  )
    .finally(() => clearInterval(watching))
    .catch((error) => {
      notices.stop();
      removeFolder(folder);
      throw error;
    });
  try {
    const hasComplaints = notices.stop();
    gatherWatched(folder);
    if (signal) noteSignal(folder, pid, signal);
    if (filesUnder(folder).length > 0) {
      timelines.printRest();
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
