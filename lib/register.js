'use strict';
// `node -r looptrace/register`: a flight recorder, set up by the LOOPTRACE_ variables. Whatever
// goes wrong here, the program runs.

const DEFAULT_STALL = 1000;
const HAS_COMPLAINED = 'looptrace has said why it is not recording';

/**
 * `process.stderr` would open a handle and queue ticks.
 * @param {string} line
 */
function say(line) {
  try {
    require('node:fs').writeSync(2, `looptrace: ${line}\n`);
  } catch {
    // There is no stderr.
  }
}

try {
  const { shared } = require('./native');
  // The command and the user may both have asked for the preload.
  if (!shared.isPreloaded) {
    shared.isPreloaded = true;
    const settings = require('./options').settingsFromVariables(process.env);
    const dir = settings.dir ?? require('./files').DEFAULT_FOLDER;
    const { path } = require('./recorder').startRecorder({
      stall: DEFAULT_STALL,
      ...settings,
      dir,
    });
    if (settings.dir === undefined && shared.internals?.threadId === 0) say(`recording to ${path}`);
  }
} catch (error) {
  const workers = require('node:worker_threads');
  if (!workers.getEnvironmentData(HAS_COMPLAINED)) {
    say(`not recording: ${/** @type {Error} */ (error).message}`);
    workers.setEnvironmentData(HAS_COMPLAINED, true);
  }
}
