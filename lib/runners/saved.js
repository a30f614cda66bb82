'use strict';
// The trace files of tests. A test's next run replaces its file, and only the newest files stay.

const { createHash } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const { DEFAULT_FOLDER, makeFolder } = require('../files/folders');

const DEFAULT_KEEP = 200;
const LONGEST_SLUG = 48;
const TEST_FILE = /^test-.*-[\da-f]{8}(-try\d+)?\.looptrace$/;

/** @typedef {import('./run').Attempt} Attempt */

/**
 * @param {Attempt} attempt
 * @param {number} [retry]
 */
function pathOf({ run, test }, retry = test.retry) {
  const slug = test.name
    .replace(/[^a-z\d]+/gi, '-')
    .slice(-LONGEST_SLUG)
    .replace(/^-|-$/g, '');
  const hash = createHash('sha256').update(test.id).digest('hex').slice(0, 8);
  const name = `test-${slug}-${hash}${retry > 0 ? `-try${retry + 1}` : ''}.looptrace`;
  return path.resolve(run.cwd, run.settings.recorder.dir ?? DEFAULT_FOLDER, name);
}

/**
 * @param {string} newest
 * @param {number} keep
 */
function removeOldFiles(newest, keep) {
  const folder = path.dirname(newest);
  const others = fs
    .readdirSync(folder)
    .filter((name) => TEST_FILE.test(name) && name !== path.basename(newest));
  if (others.length < keep) return;
  // Other workers of the run remove files too.
  const dated = others
    .map((name) => path.join(folder, name))
    .map((file) => ({ file, time: fs.statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0 }))
    .sort((a, b) => b.time - a.time);
  for (const { file } of dated.slice(Math.max(keep - 1, 0))) fs.rmSync(file, { force: true });
}

/**
 * @param {Attempt} attempt
 * @param {import('..').Trace} trace
 */
function save(attempt, trace) {
  const file = pathOf(attempt);
  makeFolder(path.dirname(file));
  trace.save(file);
  removeOldFiles(file, attempt.run.settings.recorder.keep ?? DEFAULT_KEEP);
  return file;
}

module.exports = { pathOf, save };
