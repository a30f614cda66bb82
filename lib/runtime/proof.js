'use strict';
// Runs the self-test in a throwaway process of this Node.

const { spawnSync } = require('node:child_process');
const path = require('node:path');
const { addonPath } = require('./native');

const SELF_TEST = path.join(__dirname, 'self-test/main.js');
const TIME_LIMIT = 60_000;
// It overflows this on purpose, which must fit inside whatever `ulimit -s` allows.
const STACK_KIB = 300;
const CRASHES = ['SIGABRT', 'SIGBUS', 'SIGFPE', 'SIGILL', 'SIGSEGV', 'SIGTRAP'];

/**
 * @typedef {{ name: string, fault?: string }} Check
 *
 * @typedef {object} Proof
 * @property {Check[]} checks
 * @property {string} fault why this Node cannot be traced, or empty
 * @property {boolean} hasRun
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
  hasRun: false,
});

/** @param {import('node:child_process').SpawnSyncReturns<string>} result */
function endingOf({ error, signal, status }) {
  if (error) return 'timed out';
  return signal && CRASHES.includes(signal)
    ? `crashed with ${signal}`
    : `ended with ${signal ?? `status ${status}`}`;
}

/**
 * @param {import('./self-test/main').Line[]} lines
 * @param {Check[]} checks
 * @param {string} ending
 */
function faultIn(lines, checks, ending) {
  const failed = checks.find(({ fault }) => fault !== undefined);
  if (failed) return `it failed the self-test of ${failed.name} (${failed.fault})`;
  const { isOver, error } = lines.at(-1) ?? {};
  if (isOver) return '';
  const stage = lines.findLast((line) => line.stage)?.stage ?? 'its start';
  return error
    ? `the self-test stopped at ${stage} (${error})`
    : `the self-test ${ending} at ${stage}`;
}

/** @returns {Proof} */
function prove() {
  // There, running Node again would run the program again.
  if (require('node:sea').isSea() || 'pkg' in process) return notRun('this is a single executable');
  if (process.permission?.has('child') === false)
    return notRun(
      'run `looptrace doctor` once and allow reading the temporary folder, or give --allow-child-process',
    );
  const result = spawnSync(
    process.execPath,
    ['--expose-gc', `--stack-size=${STACK_KIB}`, SELF_TEST],
    {
      // Inside the project's folder, the self-test's work is no dependency.
      cwd: path.join(__dirname, '../..'),
      env: environment(),
      stdio: ['ignore', 'ignore', 'ignore', 'pipe'],
      encoding: 'utf8',
      timeout: TIME_LIMIT,
      killSignal: 'SIGKILL',
    },
  );
  if (!result.output) return notRun(String(result.error?.message));

  /** @type {import('./self-test/main').Line[]} */
  const lines = String(result.output[3])
    .split('\n')
    .slice(0, -1)
    .map((line) => JSON.parse(line));
  const checks = lines.flatMap((line) => line.check ?? []);
  return { checks, fault: faultIn(lines, checks, endingOf(result)), hasRun: true };
}

module.exports = { prove };
