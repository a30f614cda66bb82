'use strict';
// Runs the self-test in a throwaway process of this Node.

const { spawnSync } = require('node:child_process');
const path = require('node:path');
const { addonPath } = require('../native');

const SELF_TEST = path.join(__dirname, 'self-test/main.js');
const TIME_LIMIT = 60_000;
const CRASHES = ['SIGABRT', 'SIGBUS', 'SIGFPE', 'SIGILL', 'SIGSEGV', 'SIGTRAP'];

/**
 * @typedef {{ name: string, fault?: string }} Check
 *
 * @typedef {object} Proof
 * @property {Check[]} checks
 * @property {string} fault why this Node cannot be traced, or empty
 * @property {boolean} isLasting whether that is Node's doing, and not this moment's
 */

/** The program's own flags and preloads are not for this process. */
function environment() {
  const kept = Object.entries(process.env).filter(
    ([name]) => !name.startsWith('NODE_') && !name.startsWith('LOOPTRACE_'),
  );
  // Node passes on NODE_V8_COVERAGE unless it is named.
  return { ...Object.fromEntries(kept), NODE_V8_COVERAGE: '', LOOPTRACE_ADDON: addonPath };
}

/**
 * @param {string} reason
 * @returns {Proof}
 */
const notRun = (reason) => ({
  checks: [],
  fault: `it is untested, and the self-test cannot run: ${reason}`,
  isLasting: false,
});

/** @returns {Proof} */
function prove() {
  // There, running Node again would run the program again.
  if (require('node:sea').isSea() || 'pkg' in process) return notRun('this is a single executable');
  if (process.permission?.has('child') === false) return notRun('it needs --allow-child-process');
  const { error, signal, status, output } = spawnSync(
    process.execPath,
    ['--expose-gc', SELF_TEST],
    {
      cwd: __dirname,
      env: environment(),
      stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
      encoding: 'utf8',
      timeout: TIME_LIMIT,
      killSignal: 'SIGKILL',
    },
  );
  if (!output) return notRun(String(error?.message));

  /** @type {import('./self-test/main').Line[]} */
  const lines = String(output[3])
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  const checks = lines.flatMap((line) => line.check ?? []);
  const last = lines.at(-1);
  const failed = checks.find(({ fault }) => fault !== undefined);
  if (failed) {
    const fault = `it failed the self-test of ${failed.name} (${failed.fault})`;
    return { checks, fault, isLasting: true };
  }
  if (last?.isOver) return { checks, fault: '', isLasting: true };

  const stage = lines.findLast((line) => line.stage)?.stage ?? 'starting';
  if (signal !== null && CRASHES.includes(signal))
    return { checks, fault: `the self-test crashed with ${signal} at ${stage}`, isLasting: true };
  const ending =
    last?.error ?? (error ? 'timed out' : `ended with ${signal ?? `status ${status}`}`);
  return { checks, fault: `the self-test stopped at ${stage}: ${ending}`, isLasting: false };
}

module.exports = { prove };
