'use strict';
// A line on the terminal when a command is still at work after a second. The work is
// mostly long calls into the addon, so a thread of its own draws the line.

const fs = require('node:fs');

const QUIET_TIME = 1000;
const REDRAW_TIME = 100;
const STDERR = 2;
const WIDTH = 56;
const UNKNOWN = -1;
const [LOCK, STEP, PERMILLE, IS_DRAWN] = [0, 1, 2, 3];

/** @type {{ worker: import('node:worker_threads').Worker, state: Int32Array } | undefined} */
let painter;
let lastStep = 0;

/**
 * Leaves the cursor at the start of the line, so that any other output overwrites it.
 * @param {string} text
 */
function draw(text) {
  try {
    fs.writeSync(STDERR, `\r${text.padEnd(WIDTH)}\r`);
  } catch {
    // The terminal is gone; the command may still be writing a file.
  }
}

/**
 * @param {Int32Array} state
 * @param {() => void} action
 */
function locked(state, action) {
  while (Atomics.compareExchange(state, LOCK, 0, 1) !== 0) Atomics.wait(state, LOCK, 1, 1);
  action();
  Atomics.store(state, LOCK, 0);
}

function startPainter() {
  const { Worker } = require('node:worker_threads');
  const state = new Int32Array(new SharedArrayBuffer(16));
  const options = {
    workerData: { state, start: process.uptime() },
    execArgv: [],
    env: {},
    stdout: true,
    stderr: true,
  };
  const worker = new Worker(__filename, options);
  // A command is worth more than its progress line.
  worker.on('error', () => {}).unref();
  return { worker, state };
}

/**
 * Runs `work`, which must be synchronous and must not print. It may report how far it is, from 0
 * to 1.
 * @template T
 * @param {string} label
 * @param {(report: (fraction: number) => void) => T} work
 */
function withProgress(label, work) {
  if (!require('node:tty').isatty(STDERR)) return work(() => {});
  painter ??= startPainter();
  const { worker, state } = painter;
  const step = ++lastStep;
  Atomics.store(state, PERMILLE, UNKNOWN);
  Atomics.store(state, STEP, step);
  worker.postMessage({ label, step });
  try {
    return work((fraction) => Atomics.store(state, PERMILLE, fraction * 1000));
  } finally {
    locked(state, () => {
      Atomics.store(state, STEP, 0);
      if (Atomics.exchange(state, IS_DRAWN, 0)) draw('');
    });
  }
}

/**
 * The same line for work that leaves this thread free. Returns the function that takes it away.
 * @param {() => string} statusOf
 */
function showStatus(statusOf) {
  if (!require('node:tty').isatty(STDERR)) return () => {};
  const timer = setInterval(
    () => draw(`${statusOf()}… (${Math.floor(process.uptime())} s)`),
    REDRAW_TIME,
  );
  return () => {
    clearInterval(timer);
    draw('');
  };
}

function paint() {
  const { parentPort, workerData } = require('node:worker_threads');
  /** @type {{ state: Int32Array, start: number }} */
  const { state, start } = workerData;
  let current = { label: '', step: UNKNOWN };
  let lastPermille = UNKNOWN;
  parentPort?.on('message', (message) => {
    current = message;
  });
  setInterval(() => {
    const elapsed = (process.uptime() - start) * 1000;
    const permille = Atomics.load(state, PERMILLE);
    // Output that stands still is waiting for a pager, whose screen must be left alone.
    const isWaiting = permille !== UNKNOWN && permille === lastPermille;
    lastPermille = permille;
    if (elapsed < QUIET_TIME || isWaiting) return;
    const share = permille === UNKNOWN ? '' : ` ${Math.floor(permille / 10)}%`;
    locked(state, () => {
      if (Atomics.load(state, STEP) !== current.step) return;
      Atomics.store(state, IS_DRAWN, 1);
      draw(`${current.label}…${share} (${Math.floor(elapsed / 1000)} s)`);
    });
  }, REDRAW_TIME);
}

if (require.main === module) paint();

module.exports = { showStatus, withProgress };
