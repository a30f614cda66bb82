'use strict';
// Statistics and Markdown tables for the benchmarks.

function quantile(values, share) {
  const sorted = values.toSorted((a, b) => a - b);
  const at = (sorted.length - 1) * share;
  return sorted[Math.floor(at)] + (at % 1) * (sorted[Math.ceil(at)] - sorted[Math.floor(at)]);
}

const median = (values) => quantile(values, 0.5);

const ratio = (value) => value.toFixed(value < 10 ? 2 : value < 100 ? 1 : 0);

/** "1.02 ±0.01": the median, and half the distance between the quartiles. */
const withSpread = (ratios) =>
  `${ratio(median(ratios))} ±${ratio((quantile(ratios, 0.75) - quantile(ratios, 0.25)) / 2)}`;

const whole = (value) => Math.round(value).toLocaleString('en-US');

function printTable(title, heads, rows) {
  const lines = [heads, heads.map(() => '---'), ...rows].map((cells) => `| ${cells.join(' | ')} |`);
  console.log(`\n### ${title}\n\n${lines.join('\n')}`);
}

module.exports = { median, printTable, ratio, whole, withSpread };
