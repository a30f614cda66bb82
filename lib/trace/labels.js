'use strict';
// Finds a mark by its label.

const { marksOf } = require('./events');
const { badOption, show } = require('../options');
const { plural, quote } = require('../report/words');

const SUGGESTIONS = 3;
const COMPARED_LENGTH = 200;

/** @param {string} text */
function pairsOf(text) {
  const padded = ` ${text.slice(0, COMPARED_LENGTH).toLowerCase()} `;
  const pairs = new Set();
  for (let i = 1; i < padded.length; i++)
    pairs.add((padded.charCodeAt(i - 1) << 16) | padded.charCodeAt(i));
  return pairs;
}

/**
 * The labels that share the most pairs of letters with `label`.
 * @param {import('./image').TraceImage} image
 * @param {string} label
 */
function nearestLabels(image, label) {
  const wanted = pairsOf(label);
  /** @type {{ label: string, score: number }[]} */
  const best = [];
  for (const { label: other } of marksOf(image)) {
    if (best.some((entry) => entry.label === other)) continue;
    const pairs = pairsOf(other);
    let shared = 0;
    for (const pair of pairs) shared += Number(wanted.has(pair));
    best.push({ label: other, score: shared / (pairs.size + wanted.size) });
    best.sort((a, b) => b.score - a.score).splice(SUGGESTIONS);
  }
  return best.map((entry) => entry.label);
}

/**
 * The last mark with this label.
 * @param {import('./image').TraceImage} image
 * @param {unknown} label
 */
function findMark(image, label) {
  if (typeof label !== 'string') throw badOption(`a label must be a string, not ${show(label)}`);
  const mark = image.lastMark(label);
  if (mark !== undefined) return mark;

  const nearest = nearestLabels(image, label).map(quote);
  const hint =
    nearest.length > 0 ? `the nearest are ${nearest.join(', ')}` : 'the trace has no marks';
  const { dropped } = image.facts;
  const loss = dropped > 0 ? `; ${plural(dropped, 'event')} had been overwritten` : '';
  throw Object.assign(new Error(`no mark is labelled ${quote(label)}; ${hint}${loss}`), {
    code: 'ERR_LOOPTRACE_NO_SUCH_MARK',
  });
}

module.exports = { findMark };
