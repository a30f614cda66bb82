'use strict';
// One callback of a socket, a pipe or a port delivers as many lines or messages as had arrived. In
// another run they come in separate callbacks, and what the first queued may overtake the second.
// A trace does not show where a delivery ends, so the evidence is code that ran twice.

const { WIDTH } = require('../trace/image');
const { native, Flag } = require('../runtime/native');
const { stepsOf } = require('../trace/steps');

/**
 * @typedef {import('../trace/image').TraceImage} TraceImage
 * @typedef {import('../trace/steps').Step} Step
 * @typedef {{ time: number, place: string, hasSite: boolean }} Act a mark, or the queueing of work
 */

const DELIVERING = new Set(['read', 'http', 'message', 'zlib', 'io']);

/** @param {import('../trace/row').Row} row */
const codeOf = ({ kind, fn, site }) =>
  [kind, ...[fn, site].map((at) => `${at?.file}:${at?.line}:${at?.column}`)].join();

/**
 * The rows from a callback on, until the loop moves to other work.
 * @param {TraceImage} image
 * @param {Step} callback
 */
function* rowsFrom(image, callback) {
  const first = Math.max(native.chunkOf(image.handle, callback.id), image.facts.firstChunk);
  for (let chunk = first; chunk < image.facts.chunks; chunk++) {
    const cells = image.cellsOfChunk(chunk, ['callback', 'task', 'mark', 'queued']);
    for (let at = 0; at < cells.length; at += WIDTH) {
      const row = image.rowAt(cells, at);
      if (row.id < callback.id) continue;
      // The HTTP parser makes several callbacks before one drain.
      if (row.type === 'callback' && row.ticket !== callback.ticket) return;
      yield row;
    }
  }
}

/**
 * What the program did in a callback and in the drains after it, in order.
 * @param {TraceImage} image
 * @param {Step} callback
 */
function actsOf(image, callback) {
  /** @type {Act[]} */
  const acts = [];
  const members = new Set([callback.id]);
  for (const row of rowsFrom(image, callback)) {
    const actor = stepsOf(image).get(row.type === 'task' ? row.cause : row.id);
    if (row.type === 'callback' || actor === undefined || !members.has(actor.run)) continue;
    if (row.type === 'task') members.add(row.id);
    if (row.flags & Flag.INTERNAL && row.type !== 'mark') continue;
    const time = row.type === 'task' ? row.queuedAt || actor.start : row.start;
    acts.push({ time, place: `${codeOf(actor)} ${codeOf(row)}`, hasSite: row.site !== undefined });
  }
  return acts.sort((a, b) => a.time - b.time);
}

/**
 * Whether the acts are one sequence over and over, and both times lie within one round of it.
 * @param {Act[]} acts
 * @param {number} from
 * @param {number} to
 */
function areInOneRound(acts, from, to) {
  const period = acts.findIndex((act, i) => i > 0 && act.place === acts[0].place);
  if (period < 0 || acts.length % period !== 0) return false;
  if (!acts.every((act, i) => act.hasSite && act.place === acts[i % period].place)) return false;
  const start = acts.findIndex((act) => act.time === from);
  const end = acts.findLastIndex((act) => act.time === to);
  return start >= 0 && end >= 0 && Math.floor(start / period) === Math.floor(end / period);
}

/**
 * Whether a new delivery may have begun between two times in a callback or its drains.
 * @param {TraceImage} image
 * @param {Step} callback
 * @param {number} from
 * @param {number} to
 */
function maySpanDeliveries(image, callback, from, to) {
  if (!DELIVERING.has(callback.kind) || from > to) return false;
  const acts = actsOf(image, callback);
  const seen = new Set();
  const repeats = acts.some(({ place, time }) => {
    const isRepeat = seen.has(place);
    seen.add(place);
    return isRepeat && time >= from;
  });
  return repeats && !areInOneRound(acts, from, to);
}

module.exports = { maySpanDeliveries };
