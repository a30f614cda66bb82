'use strict';
// Gives each run of the command a folder, and bounds how many of those stay.

const fs = require('node:fs');
const path = require('node:path');
const { stamp } = require('../files/rings');
const { makeFolder, removeFolder, standInFor } = require('../files/folders');
const { native } = require('../runtime/native');
const { filesUnder } = require('./traces');

const RUN_FOLDER = /^run-\d{8}T\d{6}\.\d{3}Z-p\d+$/;

/**
 * @param {string} parent
 * @param {number} keep
 */
function removeOldRuns(parent, keep) {
  const runs = fs.readdirSync(parent).filter((name) => RUN_FOLDER.test(name));
  for (const name of runs.sort().reverse().slice(keep)) {
    try {
      const files = filesUnder(path.join(parent, name));
      if (files.some(native.isLive)) continue;
      for (const file of files) fs.unlinkSync(file);
      removeFolder(path.join(parent, name));
    } catch {
      // It holds something that is not ours, or another run has just removed it.
    }
  }
}

/**
 * A folder of its own tells this run's traces from those of others.
 * @param {string} dir
 * @param {number} keep
 */
function makeRunFolder(dir, keep) {
  try {
    const parent = path.resolve(dir);
    makeFolder(parent);
    removeOldRuns(parent, keep);
    const folder = path.join(parent, `run-${stamp(Date.now(), process.pid)}`);
    makeFolder(folder);
    return folder;
  } catch (cause) {
    throw new Error(`cannot keep traces in ${dir}: ${/** @type {Error} */ (cause).message}`, {
      cause,
    });
  }
}

/**
 * Brings in the traces that were kept out of the sight of `node --watch-path`.
 * @param {string} folder
 */
function gatherWatched(folder) {
  const standIn = standInFor(folder);
  if (!fs.existsSync(standIn)) return;
  for (const file of filesUnder(standIn))
    fs.copyFileSync(file, path.join(folder, path.basename(file)));
  fs.rmSync(standIn, { recursive: true });
}

module.exports = { gatherWatched, makeRunFolder };
