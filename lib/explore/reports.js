'use strict';
// Finds the failed tests in what node:test, Mocha, Jest and Vitest print by default.

/** Each gives a test's name, and the first line of its error. */
const REPORTS = [
  // node:test's TAP. A suite fails along with its tests.
  /^ *not ok \d+ - (?!.* # TODO)(.+)\n(?:(?! *(?:not )?ok \d| *failureType: 'subtestsFailed').*\n){0,12}? *error: (?:\|-\n *)?(.+)/gm,
  // node:test's spec.
  /^test at .*\n✖ (.+?)(?: \([\d.]+ms\))?\n\s*(.+)/gm,
  // Mocha, whose names take a line for each suite.
  /(?<=\n\n) {2}\d+\) ((?:.+\n {7,}){0,12}?.+):\n+ {5,6}(\S.*)/g,
  // Jest.
  /^ {2}● (?!Console$)(.+)\n\n +(.+)/gm,
  // Vitest, which lists tests with the same error one below the other.
  /^ FAIL +(.+)\n(?=(?: FAIL .*\n){0,100}(?! FAIL )(.+))/gm,
];

const TIME_LIMIT =
  /Timeout of (\d+)ms exceeded|Exceeded timeout of (\d+) ?ms|(?:[Tt]est|Hook) timed out (?:in|after) (\d+)ms/;

/**
 * @param {string} output without colours
 * @returns {{ test: string, message: string, limit?: number }[]} `limit`, if the test ran out of time
 */
function failedTests(output) {
  return REPORTS.flatMap((report) => [...output.matchAll(report)]).map(([, name, line]) => {
    const limit = TIME_LIMIT.exec(line)?.slice(1).find(Boolean);
    return {
      test: name.replace(/\n +/g, ' ').trim(),
      message: line.trim().replace(/^'(.*)'$/, '$1'),
      limit: limit === undefined ? undefined : Number(limit),
    };
  });
}

module.exports = { failedTests };
