'use strict';
// Whether a run failed, and how to tell that failure from another.

const fs = require('node:fs');
const path = require('node:path');
const { stripVTControlCharacters } = require('node:util');
const { duration } = require('../report/words');
const { noted } = require('./log');
const { OUTPUTS } = require('./names');
const { failedTests, limitsIn } = require('./reports');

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
 * The later mark may well end the program, so the earlier one need not come at all.
 * @param {import('./types').Mark[]} marks
 * @param {import('./types').Mark[]} [usual] those of the run with no delay
 */
function flipsOf(marks, usual) {
  if (usual === undefined || marks[0]?.label !== usual[1].label) return [];
  const [a, b] = usual.map(({ label }) => JSON.stringify(label));
  const message = `${b} came before ${a}${marks.length === 1 ? ', which never came' : ''}`;
  return [{ ...failure('flipped', ''), message }];
}

/**
 * @param {Run} run
 * @param {Run} [first] the one with no delay
 * @returns {Failure[]}
 */
function failuresOf(run, first) {
  const { marks, threads, status, signal, cutOffAt } = run;
  if (marks) return flipsOf(marks, first?.marks);
  const isHang = cutOffAt !== undefined || noted(threads, 'stuck').length > 0;
  if (status === 0 && !isHang) return [];

  const [stdout, stderr] = OUTPUTS.map((name) => tailOf(path.join(run.folder, name)));
  const output = `${stdout}\n${stderr}`;
  const [lengthened, expired] = [noted(threads, 'limit'), noted(threads, 'expired')];
  const wasDelayed = threads.some(({ delays }) => delays.length > 0);
  /**
   * Mocha and Vitest also fail a test that has ended, if it took longer than its limit.
   * @param {number[]} limits
   */
  const isOurDoing = (limits) =>
    wasDelayed &&
    limits.length > 0 &&
    limits.every((limit) => lengthened.includes(limit) && !expired.includes(limit));
  const tests = failedTests(output).map((test) => ({ ...test, limits: limitsIn(test.message) }));
  const failures = tests
    .filter(({ limits }) => !isOurDoing(limits))
    .map(({ test, message, limits }) => ({ ...failure(`${test} ${limits}`, message), test }));
  if (isHang) {
    const how = cutOffAt
      ? `had not ended after ${duration(cutOffAt)}`
      : 'waits for nothing that can come';
    return [...failures, { ...failure('hang', ''), message: `it hangs: it ${how}`, isHang }];
  }
  if (tests.length > 0 || isOurDoing(limitsIn(output))) return failures;

  const ending = signal ? `it was killed by ${signal}` : `it exited with ${status}`;
  const lastLine = stderr
    .trim()
    .split('\n')
    .findLast((line) => !/^(npm |Node\.js v|\s|$)/.test(line));
  return [failure(ending, stderr.match(ERROR_LINE)?.at(-1) ?? lastLine ?? ending)];
}

module.exports = { failuresOf, tailOf };
