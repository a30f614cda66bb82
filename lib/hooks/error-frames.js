'use strict';
// The frames in an error's stack, without its message or other text that may have come from a
// request. No regular expression, since an `exit` listener may be about to read `RegExp.$1`.

const { existsSync } = require('node:fs');

const REMOTE = ['data:', 'http:', 'https:'];

/** @param {string} line */
function placeIn(line) {
  if (line.endsWith(')')) return line.slice(line.indexOf('(') + 1, -1);
  const frame = line.trim();
  return frame.slice(frame.startsWith('at async ') ? 'at async '.length : 'at '.length);
}

/** @param {string} file a path or a URL */
function isLocalFile(file) {
  try {
    return existsSync(file.startsWith('file:') ? new URL(file) : file);
  } catch {
    // It is no URL, or Node's permission model is on.
    return false;
  }
}

/** @param {string} frame */
const isLocal = (frame) => isLocalFile(placeIn(frame).split(':').slice(0, -2).join(':'));

/** @param {string} frame */
const isNear = (frame) => !REMOTE.some((scheme) => placeIn(frame).startsWith(scheme));

/** @param {string} line */
function isFrame(line) {
  const place = placeIn(line);
  const isPosition =
    place.split(':').length > 2 &&
    place
      .split(':')
      .slice(-2)
      .every((part) => Number(part) > 0);
  return (
    line.startsWith('    at ') &&
    (isPosition || place === '<anonymous>' || place.startsWith('index '))
  );
}

/**
 * V8 adds the key that a method was called by, which may have come from a request.
 * @param {string} frame
 */
function withoutKey(frame) {
  const [start, end] = [frame.indexOf(' [as '), frame.lastIndexOf('] (')];
  return start === -1 || end < start ? frame : frame.slice(0, start) + frame.slice(end + 1);
}

/** @param {string[]} lines */
function runsOfFrames(lines) {
  /** @type {string[][]} */
  const runs = [[]];
  for (const line of lines) {
    if (isFrame(line)) runs[runs.length - 1].push(line.trim());
    else runs.push([]);
  }
  return runs;
}

/**
 * The frames follow the message, which may quote another stack. If the message has changed since
 * the stack was written, nothing tells where it ended, so only places in local files are believed.
 * @param {string} stack
 * @param {string} message
 */
function framesOf(stack, message) {
  const at = message === '' ? -1 : stack.indexOf(`: ${message}\n`);
  const lines = stack.slice(at === -1 ? 0 : at + message.length + 2).split('\n');
  const runs = runsOfFrames(lines.slice(1));
  const isSure = message === '' ? !lines[0].includes(': ') : at !== -1;
  const frames =
    isSure && runs[0].length > 0
      ? runs[0].filter(isNear)
      : (runs.findLast((run) => run.length > 0)?.filter(isLocal) ?? []);
  return frames.map(withoutKey);
}

module.exports = { framesOf, isLocalFile };
