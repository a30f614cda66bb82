'use strict';
// Runs a program as if looptrace were not between it and the shell.

const { spawn } = require('node:child_process');
const { once } = require('node:events');
const { constants } = require('node:os');
const { cannotRun } = require('../report/words');
const { withSignals } = require('./signals');

// As shells have them.
const CANNOT_RUN = 126;
const NOT_FOUND = 127;

/**
 * @param {string[]} command
 * @param {NodeJS.ProcessEnv} env
 * @param {ReturnType<typeof import('./descriptors').passDescriptors>} descriptors
 * @returns {Promise<{ status: number | null, signal: NodeJS.Signals | null, pid?: number }>}
 */
async function runChild([program, ...args], env, descriptors) {
  function start() {
    const options = { env: { ...env, ...descriptors.env }, stdio: descriptors.stdio };
    const child = spawn(program, args, options);
    descriptors.release();
    return child;
  }
  try {
    const child = withSignals(start);
    const [status, signal] = await once(child, 'exit');
    return { status, signal, pid: child.pid };
  } catch (error) {
    const cause = /** @type {NodeJS.ErrnoException} */ (error);
    throw Object.assign(new Error(cannotRun(program, cause)), {
      status: cause.code === 'ENOENT' ? NOT_FOUND : CANNOT_RUN,
    });
  }
}

/**
 * Dies as the child did. Returns a shell's status for it, should this process ignore the signal.
 * @param {NodeJS.Signals} signal
 */
function dieBy(signal) {
  process.once('exit', () => process.kill(process.pid, signal));
  return 128 + constants.signals[signal];
}

module.exports = { dieBy, runChild };
