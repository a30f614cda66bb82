'use strict';
// What the preload does in each thread. Every Node from 12 on runs this file.

const fs = require('fs');
const { obstacle } = require('../runtime/host');
const { handOn, inherited } = require('./tree');

/**
 * `process.stderr` would open a handle and queue ticks.
 * @param {import('./tree').Facts} facts
 * @param {string} line
 */
function say({ notices }, line) {
  try {
    const fd = notices ? fs.openSync(notices, fs.constants.O_WRONLY | fs.constants.O_APPEND) : 2;
    fs.writeSync(fd, `looptrace: ${line}\n`);
    if (notices) fs.closeSync(fd);
  } catch {
    // There is no stderr, or the command has ended.
  }
}

/** @param {string} entry the file that the preload's flag names */
module.exports = function startPreload(entry) {
  const facts = inherited();
  let isFirstToComplain = () => require('worker_threads').isMainThread;
  try {
    const error = obstacle();
    if (error) throw error;
    const recording = require('./recording');
    isFirstToComplain = recording.isFirstToComplain;
    recording.start(facts, (line) => say(facts, line));
  } catch (error) {
    if (!facts.hasComplained && isFirstToComplain())
      say(facts, `not recording: ${Object(error).message}`);
    facts.hasComplained = '1';
  }
  handOn(entry, facts);
};
