'use strict';
// Finds a mark by its label.

const { marksOf } = require('./events');
const { badOption, show } = require('../options');
const { gistOf, number, plural, quote } = require('../report/words');

const SUGGESTIONS = 3;
const CONTEXT_LENGTH = 24;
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
 * Those that share the most pairs of letters with `label`.
 * @param {Iterable<string>} labels
 * @param {string} label
 */
function nearestAmong(labels, label) {
  const wanted = pairsOf(label);
  /** @type {{ label: string, score: number }[]} */
  const best = [];
  for (const other of labels) {
    if (best.some((entry) => entry.label === other)) continue;
    const pairs = pairsOf(gistOf(other));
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

  const labels = Iterator.from(marksOf(image)).map((each) => each.label);
  const nearest = nearestAmong(labels, label).map(quote);
  const hint =
    nearest.length > 0 ? `the nearest are ${nearest.join(', ')}` : 'the trace has no marks';
  const { dropped } = image.facts;
  const loss = dropped > 0 ? `; ${plural(dropped, 'event')} had been overwritten` : '';
  throw Object.assign(new Error(`no mark is labelled ${quote(label)}; ${hint}${loss}`), {
    code: 'ERR_LOOPTRACE_NO_SUCH_MARK',
  });
}

/**
 * @param {string} label
 * @param {string} part
 */
function hasWords(label, part) {
  const joins = (/** @type {number} */ at) =>
    at > 0 && /^[\p{L}\p{N}]{2}/u.test(label.slice(at - 1, at + 1));
  for (let at = label.indexOf(part); at !== -1; at = label.indexOf(part, at + 1))
    if (!joins(at) && !joins(at + part.length)) return true;
  return false;
}

/**
 * @param {string} label
 * @param {string} part
 */
function around(label, part) {
  const start = label.indexOf(part) - CONTEXT_LENGTH;
  return start > 0 ? `…${label.slice(start)}` : label;
}

/** @param {unknown} label */
const isStepId = (label) => typeof label === 'string' && /^#\d+$/.test(label);

/**
 * Once a part has stood for a longer line, a line that is just that part has no better claim.
 * @param {string} part
 * @param {string | undefined} earlier
 */
const isOwnLine = (part, earlier = part) => earlier === part;

/**
 * The label that a person means by a part of it.
 * @param {import('./image').TraceImage} image
 * @param {string} part
 * @param {string} [earlier] the gist of its line in another run; the line most like that is meant
 * @returns {string} `part` itself if it is a whole label, or is in none
 */
function completeLabel(image, part, earlier) {
  if (part === '' || isStepId(part) || (isOwnLine(part, earlier) && image.lastMark(part)))
    return part;
  /** @type {Map<string, string>} By gist, since a logger repeats a line with another time. */
  const latest = new Map();
  // A logger's line is printed with its message unescaped, and before its fields.
  const mayBeGist = JSON.stringify(part) !== `"${part}"`;
  for (const { label } of marksOf(image))
    if (label.includes(part) || (mayBeGist && gistOf(label).includes(part)))
      latest.set(gistOf(label), label);
  const labels = [...latest.values()];
  const exact = latest.get(earlier ?? part);
  if (exact !== undefined) return exact;
  if (earlier !== undefined) return nearestAmong(labels.reverse(), earlier)[0] ?? part;
  // "balance 7" does not mean "balance 70".
  const whole = labels.filter((label) => hasWords(label, part));
  const fitting = whole.length > 0 ? whole : labels;
  if (fitting.length <= 1) return fitting[0] ?? part;
  const shown = fitting.slice(-SUGGESTIONS).map((label) => quote(around(label, part)));
  const error = badOption(
    `${quote(part)} is part of ${number(fitting.length)} different lines, such as ${shown.join(', ')}; give more of one`,
  );
  throw Object.assign(error, { isAmbiguous: true });
}

/**
 * The same over several traces, where a whole label in any wins over parts of lines in the others.
 * @param {IteratorObject<import('./image').TraceImage>} images
 * @param {string} part
 * @param {string} [earlier]
 * @returns {(image: import('./image').TraceImage) => string}
 */
const completerAmong = (images, part, earlier) =>
  isOwnLine(part, earlier) && images.some((image) => image.lastMark(part) !== undefined)
    ? () => part
    : (image) => completeLabel(image, part, earlier);

/**
 * The least of a line that still tells it from the others. A logger's time does not come again in
 * another run, and its fields may not.
 * @param {import('./image').TraceImage} image
 * @param {string} label
 */
function lastingPartOf(image, label) {
  const gist = gistOf(label);
  if (gist === label) return label;
  const [message] = gist.split(' {"');
  const isTelling = Iterator.from(marksOf(image)).every(
    (other) => !hasWords(other.label, message) || gistOf(other.label) === gist,
  );
  return isTelling && label.includes(message) ? message : gist;
}

module.exports = { completeLabel, completerAmong, findMark, isStepId, lastingPartOf };
