'use strict';
// Says where the samples of a slow turn found it.

const { locationOf } = require('../trace/events');
const { functionOf } = require('../trace/turns');
const { lineOf, safe } = require('./words');

const NEARLY_ALL = 0.85;
const MOST = 0.5;
const WORTH_NAMING = 0.2;
const UNSAMPLED = 'in code that cannot be sampled, such as JSON.parse';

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
  if (note === 'sampled-after') return `${UNSAMPLED}, whose caller then returned or awaited`;
  const place = frameOf(frame, cwd);
  const call = callee?.name && safe(callee.name);
  // Node's functions call no code of the user's, but a dependency's may.
  if (note === 'sampled' || callee?.origin === 'node')
    return call ? `in ${place}, calling ${call}` : `in ${place}`;
  return call
    ? `${UNSAMPLED}, somewhere under the call of ${call} by ${place}`
    : `${UNSAMPLED}, at or before ${place}`;
}

/** @param {Spot} spot */
function callersOf({ note, frames }) {
  if (note === 'sampled-after') return [];
  return frames.filter((frame, at) => at > 0 && functionOf(frame) !== functionOf(frames[at - 1]));
}

/** @param {Spot} spot */
const percentOf = ({ share }) => `${Math.round(share * 100)}%`;

/**
 * @param {Spot[]} spots
 * @param {string} cwd
 */
function phraseOfSpots([first, second], cwd) {
  const callers = callersOf(first)
    .map((caller) => frameOf(caller, cwd))
    .join(' and ');
  const place = `${placeOf(first, cwd)}${callers && `, under ${callers}`}`;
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
    spots.find(({ frames, share }) => frames[0]?.origin === 'user' && share >= WORTH_NAMING) ??
    spots[0];
  const [frame] = blamed.frames;
  const isBlind = blamed.note === 'sampled-after';
  const lines = blamed.frames.map(({ name, file, line, column }) =>
    safe(`at ${name || '<anonymous>'} (${file}:${line}:${column})`),
  );
  return {
    phrase: phraseOfSpots([blamed, ...spots.filter((spot) => spot !== blamed)], cwd),
    isUsers: frame?.origin === 'user',
    key: isBlind
      ? ''
      : [frame, ...callersOf(blamed)].map((site) => `${site?.file} ${site?.line}`).join(),
    location: isBlind ? undefined : locationOf(frame),
    stack: isBlind ? undefined : lines.join('\n'),
  };
}

module.exports = { describeSpots };
