'use strict';
// Says where the samples of a slow turn found it.

const { locationOf } = require('../trace/events');
const { functionOf } = require('../trace/turns');
const { lineOf, safe } = require('./words');

const NEARLY_ALL = 0.85;
const MOST = 0.5;
const WORTH_NAMING = 0.2;

/**
 * @typedef {import('../trace/turns').Spot} Spot
 * @typedef {import('../runtime/addon').Site} Site
 */

/**
 * @param {Site} site
 * @param {string} cwd
 */
const frameOf = (site, cwd) =>
  site.name ? `${safe(site.name)} (${lineOf(site, cwd)})` : lineOf(site, cwd);

/**
 * @param {Spot} spot
 * @param {string} cwd
 */
function placeOf({ note, frames: [frame], callee }, cwd) {
  const place = frameOf(frame, cwd);
  if (note === 'sampled-late') return `in native code that had returned by ${place}`;
  if (note === 'sampled-after')
    return frame.origin === 'node'
      ? 'in native code, such as JSON.parse, whose caller then returned'
      : `in native code, perhaps called by ${place}`;
  return callee?.name ? `in ${place}, calling ${safe(callee.name)}` : `in ${place}`;
}

/** @param {Spot} spot */
const percentOf = ({ share }) => `${Math.round(share * 100)}%`;

/**
 * @param {Spot[]} spots
 * @param {string} cwd
 */
function phraseOfSpots([first, second], cwd) {
  const caller = first.frames.find((frame) => functionOf(frame) !== functionOf(first.frames[0]));
  const place = `${placeOf(first, cwd)}${caller ? `, under ${frameOf(caller, cwd)}` : ''}`;
  if (first.share >= NEARLY_ALL) return place;
  const lead = `${first.share > MOST ? 'mostly' : `${percentOf(first)} of it`} ${place}`;
  return second?.share >= WORTH_NAMING
    ? `${lead}, and ${percentOf(second)} ${placeOf(second, cwd)}`
    : lead;
}

/**
 * @param {Spot[]} spots
 * @param {string} cwd
 */
function describeSpots(spots, cwd) {
  if (spots.length === 0) return undefined;
  const blamed =
    spots.find(({ frames, share }) => frames[0].origin === 'user' && share >= WORTH_NAMING) ??
    spots[0];
  const [frame] = blamed.frames;
  const isBlind = blamed.note === 'sampled-after' && frame.origin === 'node';
  const lines = blamed.frames.map(({ name, file, line, column }) =>
    safe(`at ${name || '<anonymous>'} (${file}:${line}:${column})`),
  );
  return {
    phrase: phraseOfSpots(spots, cwd),
    isUsers: frame.origin === 'user',
    /** The same for all turns that were spent in one function. */
    key: isBlind ? '' : functionOf(frame),
    location: isBlind ? undefined : locationOf(frame),
    stack: isBlind ? undefined : lines.join('\n'),
  };
}

module.exports = { describeSpots };
