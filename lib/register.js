'use strict';
// `node -r looptrace/register`: a flight recorder, set up by the LOOPTRACE_ variables. Whatever
// goes wrong here, the program runs.

const DEFAULT_STALL = 1000;
// What the threads of a process agree on.
const SETTINGS = 0;
const COMPLAINER = 1;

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

/**
 * A worker may have an environment of its own, or start after `chdir`. It still records as the
 * process does, unless its own variables say otherwise.
 * @param {import('./addon').Addon} native
 * @param {import('./options').Settings} own
 * @returns {import('./options').Settings}
 */
function withProcessSettings(native, own) {
  const folder = require('node:path').resolve(own.dir ?? require('./files').DEFAULT_FOLDER);
  const first = JSON.parse(native.firstInProcess(SETTINGS, JSON.stringify({ own, folder })));
  const dir = own.dir === undefined || own.dir === first.own.dir ? first.folder : folder;
  return { stall: DEFAULT_STALL, ...first.own, ...own, dir };
}

/** @param {import('./addon').Addon | undefined} native */
function isFirstToComplain(native) {
  const { isMainThread, threadId } = require('node:worker_threads');
  if (native === undefined) return isMainThread;
  return native.firstInProcess(COMPLAINER, String(threadId)) === String(threadId);
}

/** @type {import('./addon').Addon | undefined} */
let native;
try {
  const { native: addon, shared } = require('./native');
  native = addon;
  // The command and the user may both have asked for the preload.
  if (!shared.isPreloaded) {
    shared.isPreloaded = true;
    const settings = require('./options').settingsFromVariables(process.env);
    const { path } = require('./recorder').startRecorder(withProcessSettings(native, settings));
    if (settings.dir === undefined && shared.internals?.threadId === 0) say(`recording to ${path}`);
  }
} catch (error) {
  if (isFirstToComplain(native)) say(`not recording: ${/** @type {Error} */ (error).message}`);
}
