'use strict';
// What `explore` and `replay` both need to put a program under a plan, and to get rid of it.

const fs = require('node:fs');
const path = require('node:path');
const { recordingEnvironment, withPreload } = require('../preload/environment');
const { NAME_VARIABLE, ORDERS_FILE, RUN_VARIABLE, TOTAL_FILE } = require('./names');

const PRELOAD = path.join(__dirname, 'inside/preload.js');

/** @param {import('./types').Program} program */
const commandOf = ({ isScript, words }) => (isScript ? [process.execPath, ...words] : words);

/**
 * @param {import('./types').Program} program
 * @param {import('./types').Plan} plan
 * @param {string} folder an empty one, for the logs
 * @param {NodeJS.ProcessEnv} env
 */
function environmentFor({ root }, plan, folder, env) {
  /** @type {import('./types').Orders} */
  const orders = { ...plan, root, explorer: process.pid };
  fs.writeFileSync(path.join(folder, ORDERS_FILE), JSON.stringify(orders));
  fs.writeFileSync(path.join(folder, TOTAL_FILE), new BigInt64Array(1));
  // With io_uring, file requests would bypass the thread pool.
  const pooled = env.UV_USE_IO_URING && { UV_USE_IO_URING: '0' };
  return withPreload(
    { ...env, ...pooled, [RUN_VARIABLE]: folder, [NAME_VARIABLE]: 'main' },
    PRELOAD,
  );
}

/**
 * A delay is no stall, and the program's output stays its own.
 * @param {Pick<import('../options').Settings, 'detail' | 'dir' | 'bufferSize'>} settings
 */
const tracedEnvironment = (settings) =>
  recordingEnvironment({ console: true, stall: 0, ...settings }, '/dev/null');

/** @param {number} pid of a process, or negative for a group */
function kill(pid) {
  try {
    process.kill(pid, 'SIGKILL');
  } catch {
    // It has gone already.
  }
}

/**
 * Ends every process of a run, even one that has left its group. Each has the run's variable.
 * @param {string} folder
 */
function killRun(folder) {
  /** @param {string} pid */
  function isOfRun(pid) {
    try {
      return fs.readFileSync(`/proc/${pid}/environ`).includes(`${RUN_VARIABLE}=${folder}\0`);
    } catch {
      return false;
    }
  }
  const seen = new Set();
  // One may start another meanwhile.
  for (let isClean = false; !isClean; ) {
    const fresh = fs.readdirSync('/proc').filter((name) => Number(name) > 0 && !seen.has(name));
    const found = fresh.filter(isOfRun);
    for (const pid of fresh) seen.add(pid);
    for (const pid of found) kill(Number(pid));
    isClean = found.length === 0;
  }
}

/**
 * Throws if the engine ran in no thread.
 * @param {import('./types').Thread[]} threads
 */
function expectEngine(threads) {
  if (threads.some(({ fault }) => fault === undefined)) return;
  throw new Error(
    threads.length === 0
      ? 'no Node process ran that could load looptrace'
      : `the engine of schedules did not start: ${threads[0].fault}`,
  );
}

module.exports = { commandOf, environmentFor, expectEngine, kill, killRun, tracedEnvironment };
