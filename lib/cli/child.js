'use strict';
// Runs a program as if looptrace were not between it and the shell.

const { spawn } = require('node:child_process');
const fs = require('node:fs');
const { constants } = require('node:os');

/** @type {NodeJS.Signals[]} */
const FORWARDED = ['SIGINT', 'SIGQUIT', 'SIGHUP', 'SIGTERM', 'SIGUSR1', 'SIGUSR2'];
const FROM_KEYBOARD = ['SIGINT', 'SIGQUIT'];
// As shells have them.
const CANNOT_RUN = 126;
const NOT_FOUND = 127;
// How long a program has to act on a signal that its whole group may have been sent.
const GRACE_MS = 100;

/** Whether a terminal sends Ctrl-C to this process group, and so to the child as well. */
function isInForeground() {
  if (process.platform !== 'linux') return Boolean(process.stdin.isTTY);
  const stat = fs.readFileSync('/proc/self/stat', 'utf8');
  const [, , group, , , terminalGroup] = stat.slice(stat.lastIndexOf(')') + 2).split(' ');
  return group === terminalGroup;
}

/**
 * @param {string[]} command
 * @param {NodeJS.ProcessEnv} env
 * @returns {Promise<{ status: number | null, signal: NodeJS.Signals | null }>}
 */
function runChild([program, ...args], env) {
  return new Promise((resolve, reject) => {
    /** @param {NodeJS.Signals} signal */
    function forward(signal) {
      // A second SIGINT tells many programs to give up on a clean shutdown.
      if (!FROM_KEYBOARD.includes(signal)) child.kill(signal);
      else if (!isInForeground()) setTimeout(() => child.kill(signal), GRACE_MS).unref();
    }
    for (const signal of FORWARDED) process.on(signal, forward);

    const child = spawn(program, args, { env, stdio: 'inherit' });
    child.on('error', (/** @type {NodeJS.ErrnoException} */ error) => {
      const reason = error.code === 'ENOENT' ? 'no such command' : error.message;
      reject(
        Object.assign(new Error(`cannot run ${program}: ${reason}`), {
          status: error.code === 'ENOENT' ? NOT_FOUND : CANNOT_RUN,
        }),
      );
    });
    child.on('exit', (status, signal) => {
      for (const name of FORWARDED) process.off(name, forward);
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
