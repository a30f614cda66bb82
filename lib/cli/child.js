'use strict';
// Runs a program as if looptrace were not between it and the shell.

const { spawn } = require('node:child_process');
const { constants } = require('node:os');
const { forwardSignals } = require('./signals');

// As shells have them.
const CANNOT_RUN = 126;
const NOT_FOUND = 127;

/**
 * @param {string[]} command
 * @param {NodeJS.ProcessEnv} env
 * @param {ReturnType<typeof import('./descriptors').passDescriptors>} descriptors
 * @returns {Promise<{ status: number | null, signal: NodeJS.Signals | null }>}
 */
function runChild([program, ...args], env, descriptors) {
  return new Promise((resolve, reject) => {
    const stopForwarding = forwardSignals((signal) => child.kill(signal));
    const child = spawn(program, args, {
      env: { ...env, ...descriptors.env },
      stdio: descriptors.stdio,
    });
    descriptors.release();
    child.on('error', (/** @type {NodeJS.ErrnoException} */ error) => {
      stopForwarding();
      const reason = error.code === 'ENOENT' ? 'no such command' : error.message;
      reject(
        Object.assign(new Error(`cannot run ${program}: ${reason}`), {
          status: error.code === 'ENOENT' ? NOT_FOUND : CANNOT_RUN,
        }),
      );
    });
    child.on('exit', (status, signal) => {
      stopForwarding();
      resolve({ status, signal });
    });
  });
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
