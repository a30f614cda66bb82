'use strict';
// Puts leaks into words.

const { Flag } = require('../runtime/native');
const { lineOf, number, phraseOf, plural, safe, shorten, shortPath } = require('../report/words');

const SHOWN_FOR_EACH_TEST = 4;
const LONGEST_NAME = 200;

/**
 * @typedef {import('./leaks').Leak} Leak
 * @typedef {import('./run').Test} Test
 */

/** @param {Test} test */
const titleOf = ({ name, retry }) =>
  `"${safe(shorten(name, LONGEST_NAME))}"${retry > 0 ? ` (attempt ${retry + 1})` : ''}`;

/**
 * @param {import('../hooks/owners').Waiting} work
 * @param {string} cwd
 */
function describeWork(work, cwd) {
  if (work.kind === 'http' && work.site)
    return `the HTTP response (requested at ${lineOf(work.site, cwd)})`;
  const fn = work.fn?.origin === 'node' || !work.fn?.file ? undefined : work.fn;
  return phraseOf({ ...work, fn, flags: work.isInherited ? Flag.INHERITED : 0 }, cwd);
}

/**
 * @param {Test} test
 * @param {Test} reader the test that the sentence is about
 * @param {string} cwd
 */
const titleFor = (test, reader, cwd) =>
  titleOf(test) + (test.file === reader.file ? '' : ` of ${shortPath(test.file, cwd)}`);

/**
 * @param {Leak} leak
 * @param {string} cwd
 */
function fateOf({ test, work, runs, victim, victims, isPending, sequels }, cwd) {
  if (runs === 0) return 'was still pending when the tests ended';
  // One call of `fs` may be several requests.
  const times = runs > 1 && work.kind !== 'fs' ? ` ${number(runs)} times` : '';
  const others = victims > 1 ? ` and ${plural(victims - 1, 'other test')}` : '';
  const when = victim ? `during ${titleFor(victim, test, cwd)}${others}` : 'after its test ended';
  const more = sequels.size > 0 ? `, with ${number(sequels.size)} more that it led to` : '';
  return `ran${times} ${when}${more}${isPending ? ', and is still pending' : ''}`;
}

/**
 * One line for each leak, and no more than a few for each test.
 * @param {Leak[]} leaks
 * @param {(leak: Leak) => string} describe
 */
function linesOf(leaks, describe) {
  return [...Map.groupBy(leaks, ({ test }) => test)].flatMap(([test, own]) => {
    const lines = own.slice(0, SHOWN_FOR_EACH_TEST).map(describe);
    const rest = own.length - lines.length;
    return rest > 0 ? [...lines, `${titleOf(test)} left ${number(rest)} more`] : lines;
  });
}

/**
 * @param {import('./run').Attempt} attempt
 * @returns {string[]} the leaks of other tests that ran during it
 */
function describeIntruders({ intruders, test, run: { cwd } }) {
  return linesOf(
    [...intruders],
    (leak) =>
      `${titleFor(leak.test, test, cwd)} left ${describeWork(leak.work, cwd)}, which ran during ${titleOf(test)}`,
  );
}

/**
 * @param {Leak[]} leaks
 * @param {string} cwd
 */
function summarize(leaks, cwd) {
  return [...new Set(leaks.map(({ test }) => test.file))]
    .flatMap((file) => {
      const own = leaks.filter(({ test }) => test.file === file);
      const lines = linesOf(
        own,
        (leak) =>
          `${titleOf(leak.test)} left ${describeWork(leak.work, cwd)}, which ${fateOf(leak, cwd)}`,
      );
      const heading = `looptrace: ${plural(own.length, 'leak')}${file && ` in ${shortPath(file, cwd)}`}`;
      return [heading, ...lines.map((line) => `  ${line}`)];
    })
    .join('\n');
}

module.exports = { describeIntruders, summarize, titleOf };
