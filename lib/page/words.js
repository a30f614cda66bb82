'use strict';
// Numbers and times as text. Zooming needs finer times than the terminal's reports do.

/** @param {number} count */
const number = (count) => count.toLocaleString('en-US');

/**
 * @param {number} count
 * @param {string} noun
 */
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;

/** @param {number} time in milliseconds */
function duration(time) {
  if (time < 0.0005) return '<1 µs';
  if (time < 0.9995) return `${Math.round(time * 1000)} µs`;
  const [amount, unit] = time < 999.5 ? [time, 'ms'] : [time / 1000, 's'];
  return `${number(Number(amount.toPrecision(3)))} ${unit}`;
}

/**
 * A point in time, with enough digits to tell it from one that is `step` away.
 * @param {number} time
 * @param {number} [step]
 */
function moment(time, step = 0.001) {
  const digits = Math.min(Math.max(Math.ceil(-Math.log10(step) - 1e-9), 0), 3);
  const format = { minimumFractionDigits: digits, maximumFractionDigits: digits };
  return `${time.toLocaleString('en-US', format)} ms`;
}

/** @param {number} kibibytes */
const mebibytes = (kibibytes) => `${number(Number((kibibytes / 1024).toFixed(1)))} MiB`;

/**
 * Spells out the characters that would turn the text around them, as the terminal's reports do.
 * @param {string} text
 */
const spellDirections = (text) =>
  text.replace(/[\u202a-\u202e\u2066-\u2069]/g, (mark) => `\\u${mark.charCodeAt(0).toString(16)}`);

module.exports = { duration, mebibytes, moment, number, plural, spellDirections };
