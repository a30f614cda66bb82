'use strict';
// The preload's recorder, with the settings and the folder that its process tree shares.

const path = require('node:path');
const { DEFAULT_FOLDER, unwatched } = require('../files/folders');
const { native, shared, Topic } = require('../runtime/native');
const { settingsFromVariables, VARIABLES } = require('../options');

const DEFAULT_STALL = 1000;

/** @typedef {import('./tree').Facts} Facts */

/**
 * A thread or a child may have an environment of its own, and start in another folder. It still
 * records as its parent does, unless its own variables say otherwise.
 * @param {Facts} parent
 * @returns {Facts}
 */
function withOwnVariables(parent) {
  const facts = { ...parent };
  for (const name of Object.values(VARIABLES)) {
    if (process.env[name]?.trim()) facts[name] = process.env[name];
  }
  const dir = facts[VARIABLES.dir];
  const isShared = parent.folder !== undefined && dir === parent[VARIABLES.dir];
  facts.folder = unwatched(isShared ? String(parent.folder) : path.resolve(dir ?? DEFAULT_FOLDER));
  return facts;
}

/**
 * @param {Facts} facts those that were inherited, which it brings up to date
 * @returns {string | null} the ring's path, if the user has to be told it
 */
function start(facts) {
  const isRoot = facts.folder === undefined;
  const ofProcess = native.firstInProcess(Topic.settings, '');
  Object.assign(facts, withOwnVariables(ofProcess ? JSON.parse(ofProcess) : facts));
  native.firstInProcess(Topic.settings, JSON.stringify(facts));
  // The command and the user may both have asked for the preload.
  if (shared.isPreloaded) return null;
  shared.isPreloaded = true;

  const { notices, folder } = facts;
  if (notices) {
    const isDenied = process.permission?.has('fs.write', notices) === false;
    native.redirectNotices(isDenied ? '/dev/null' : notices);
  }
  const { dir, ...settings } = settingsFromVariables(facts);
  try {
    const { startRecorder } = require('../recorder');
    require('./kin').meetKin(facts, require('../hooks/internals').reachInternals());
    const recorder = startRecorder({ stall: DEFAULT_STALL, ...settings, dir: folder });
    shared.preloaded = recorder;
    const isAsAsked = dir !== undefined && path.resolve(dir) === folder;
    return isRoot && !ofProcess && !isAsAsked ? recorder.path : null;
  } finally {
    facts.verdict = native.firstInProcess(Topic.verdict, '') || undefined;
  }
}

function isFirstToComplain() {
  const thread = String(require('node:worker_threads').threadId);
  return native.firstInProcess(Topic.complainer, thread) === thread;
}

module.exports = { isFirstToComplain, start };
