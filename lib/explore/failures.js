'use strict';
// Whether a run failed, and how to tell that failure from another.

const fs = require('node:fs');
const path = require('node:path');
const { stripVTControlCharacters } = require('node:util');
const { noted } = require('./log');
const { failedTests } = require('./reports');

/**
 * @typedef {import('./types').Failure} Failure
 * @typedef {import('./types').Run} Run
 */

const TAIL = 4 * 1024 * 1024;
const ERROR_LINE = /^(?:Uncaught )?\w*(?:Error|Exception)\b.*/gm;

/** @param {string} file */
function tailOf(file) {
  const fd = fs.openSync(file, 'r');
  const { size } = fs.fstatSync(fd);
  const tail = Buffer.alloc(Math.min(size, TAIL));
  fs.readSync(fd, tail, { position: size - tail.length });
  fs.closeSync(fd);
  return stripVTControlCharacters(tail.toString());
}

/**
 * Ports, times, ids and temporary paths change from run to run.
 * @param {string} outline
 * @param {string} message
 * @returns {Failure}
 */
function failure(outline, message) {
  const words = message.split(/\s+/).filter((word) => !/[\d/]/.test(word));
  return { outline, signature: `${outline}\n${words.join(' ')}`, message };
}

/**
 * @param {Run} run
 * @param {Run} [first] the one with no delay
 * @returns {Failure[]}
 */
function failuresOf(run, first) {
  const { marks, threads, status, signal } = run;
  if (marks) {
    const [a, b] = marks.map(({ label }) => JSON.stringify(label));
    const isFlipped = first?.marks && marks.length === 2 && marks[0].label !== first.marks[0].label;
    return isFlipped ? [failure('flipped', `${a} came before ${b}`)] : [];
  }
  const isHang = run.cutOffAt !== undefined || noted(threads, 'stuck').length > 0;
  if (status === 0 && !isHang) return [];

  const [stdout, stderr] = ['stdout', 'stderr'].map((name) => tailOf(path.join(run.folder, name)));
  const tests = failedTests(`${stdout}\n${stderr}`);
  const expired = noted(threads, 'expired');
  // Mocha and Vitest also fail a test that has ended, if it took longer than its limit.
  const isOurDoing = (/** @type {{ limit?: number }} */ { limit }) =>
    limit !== undefined && !expired.includes(limit) && threads.some(({ delays }) => delays.length);
  const failures = tests
    .filter((test) => !isOurDoing(test))
    .map(({ test, message, limit }) => ({
      ...failure(`${test} ${limit ?? ''}`, message),
      test,
      isHang: limit !== undefined,
    }));
  if (isHang) return [...failures, { ...failure('hang', 'it never ends'), isHang }];
  if (tests.length > 0) return failures;

  const ending = signal ? `it was killed by ${signal}` : `it exited with ${status}`;
  const lastLine = stderr
    .trim()
    .split('\n')
    .findLast((line) => !/^(npm |Node\.js v|\s|$)/.test(line));
  return [failure(ending, stderr.match(ERROR_LINE)?.at(-1) ?? lastLine ?? ending)];
}

module.exports = { failuresOf, tailOf };
