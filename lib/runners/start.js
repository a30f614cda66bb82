'use strict';
// The adapters' way in. A setting that is wrong stops the run. On a machine that cannot be traced
// the tests run as they would without looptrace, since their configuration is shared.

/**
 * For what no test's report has a place for. Reporters write to stdout, which stays theirs.
 * @param {string} text
 */
function say(text) {
  process.stderr.write(`${text}\n`);
}

/**
 * This thread's run, or nothing if it cannot be traced.
 * @param {RegExp} runnerFiles matches the paths of the runner's own code
 * @returns {import('./run').Run | undefined}
 */
function startRun(runnerFiles) {
  try {
    const { shared } = require('../runtime/native');
    const { Run } = require('./run');
    if (!shared.testRun) shared.testRun = new Run(runnerFiles);
    return shared.testRun;
  } catch (error) {
    const { code, message } = /** @type {NodeJS.ErrnoException} */ (error);
    if (code === 'ERR_LOOPTRACE_BAD_OPTION') throw error;
    say(`looptrace: not recording: ${message}`);
  }
}

/**
 * Jest, Vitest and Sinon all put their clock on the fake.
 * @param {{ setTimeout?: object }} global
 */
const hasFakeClock = ({ setTimeout = {} }) =>
  'clock' in setTimeout || '_isMockFunction' in setTimeout;

module.exports = { hasFakeClock, say, startRun };
