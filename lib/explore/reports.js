'use strict';
// Finds the failed tests in what node:test, Mocha, Jest and Vitest print by default.

/** Each gives a test's name, and the first line of its error. */
const REPORTS = [
  // node:test's TAP. A suite fails along with its tests.
  /^ *not ok \d+ - (?!.* # TODO)(.+)\n(?:(?! *(?:not )?ok \d| *failureType: 'subtestsFailed').*\n){0,12}? *error: (?:\|-\n *)?(.+)/gm,
  // node:test's spec.
  /^test at .*\n✖ (.+?)(?: \([\d.]+ms\))?\n\s*(.+)/gm,
  // Mocha, whose names take a line for each suite.
  /(?<=\n\n) {2}\d+\) ((?:\S.*\n {7,}){0,12}?\S.*):\n+ {5,6}(\S.*)/g,
  // Jest.
  /^ {2}● (?!Console$)(.+)\n\n +(.+)/gm,
  // Vitest, which lists tests with the same error one below the other.
  /^ FAIL +(.+)\n(?=(?: FAIL .*\n){0,100}(?! FAIL )(.+))/gm,
];

const TIME_LIMIT =
  /Timeout of (\d+)ms exceeded\. For async|Exceeded timeout of (\d+) ?ms|(?:[Tt]est|Hook) timed out (?:in|after) (\d+)ms/g;

/**
 * The time limits that a text says were exceeded.
 * @param {string} text
 */
const limitsIn = (text) =>
  [...text.matchAll(TIME_LIMIT)].map((match) => Number(match.slice(1).find(Boolean)));

/** @param {string} output without colours */
const failedTests = (output) =>
  REPORTS.flatMap((report) => [...output.matchAll(report)]).map(([, name, line]) => ({
    test: name.replace(/\n +/g, ' ').trim(),
    message: line.trim().replace(/^'(.*)'$/, '$1'),
  }));

module.exports = { failedTests, limitsIn };
