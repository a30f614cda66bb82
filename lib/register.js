'use strict';
// `node -r looptrace/register`: a flight recorder, set up by the LOOPTRACE_ variables. Whatever
// goes wrong here, the program runs. Every Node from 12 on runs this file, and Deno or Node's
// permission model may let it load no other.

/** @type {import('./preload/tree').Facts | undefined} */
let facts;
/** @type {import('./runtime/addon').Shared | undefined} */
let shared;
let isFirstToComplain = () => require('worker_threads').isMainThread;

/**
 * `process.stderr` would open a handle and queue ticks.
 * @param {string} line
 */
function say(line) {
  const fs = require('fs');
  const { O_APPEND, O_NOFOLLOW, O_WRONLY } = fs.constants;
  const { notices } = facts || {};
  const fd = notices ? fs.openSync(notices, O_WRONLY | O_APPEND | O_NOFOLLOW) : 2;
  fs.writeSync(fd, `looptrace: ${line}\n`);
  if (notices) fs.closeSync(fd);
}

/** @param {unknown} error */
function complain(error) {
  const { deno } = process.versions;
  // Under the command stderr is not ours, even if the way to the command is not known. Deno may
  // stop to ask before it shows a variable.
  const mustKeepQuiet = facts
    ? facts.hasComplained
    : !deno && String(process.env.NODE_OPTIONS).includes('notices=');
  if (facts) facts.hasComplained = '1';
  if (mustKeepQuiet || !isFirstToComplain()) return;
  const reason = deno
    ? `looptrace cannot trace Deno ${deno}: it needs Node`
    : Object(error).message;
  say(`not recording: ${reason}`);
}

/**
 * @param {() => void} action
 * @param {(error: unknown) => void} [onError]
 */
function attempt(action, onError) {
  try {
    action();
  } catch (error) {
    if (onError) attempt(() => onError(error));
  }
}

function startRecording() {
  facts = require('./preload/tree').inherited();
  const obstacle = require('./runtime/host').obstacle();
  if (obstacle) throw obstacle;
  const recording = require('./preload/recording');
  ({ shared } = require('./runtime/native'));
  ({ isFirstToComplain } = recording);
  const path = recording.start(facts);
  if (path) attempt(() => say(`recording to ${path}`));
}

attempt(startRecording, complain);
attempt(() => require('./preload/tree').handOn(__filename, facts, Object(shared).internals));

exports.recorder = Object(shared).preloaded || null;
