'use strict';
// Programs and checks that the tests of trace files share.

const assert = require('node:assert/strict');
const { REGISTER, runSource, scratch, startNode, traceFiles } = require('../support/run');

const DETAILS = ['drains', 'tasks', 'stacks'];

/** Marks 0, 1, 2 and so on for ever, from every kind of queue. `afterMark` may be replaced. */
const BUSY = `
const { mark } = require('looptrace');
const fs = require('node:fs');
let count = 0;
let afterMark = () => {};
const note = () => { mark(count + ' '.repeat(count % 40)); afterMark(count++); };
async function work(wait) {
  for (;;) {
    note();
    for (let i = 0; i < 20; i++) await null;
    note();
    await new Promise(process.nextTick);
    note();
    await new Promise(wait);
  }
}
for (const wait of [setImmediate, setTimeout, (done) => fs.stat('.', done)]) setImmediate(work, wait);
`;

/** Ways for a function named `culprit` to keep the loop from turning, and what a report says. */
const STALLS = {
  'an endless tick chain': {
    source: 'function culprit() { process.nextTick(culprit); }',
    cause: 'a tick chain, \\d+ steps so far',
  },
  'an endless then chain': {
    source: 'function culprit() { Promise.resolve().then(culprit); }',
    cause: 'a microtask chain, \\d+ steps so far',
  },
  'an endless await chain': {
    source: 'async function culprit() { for (;;) await null; }',
    cause: 'a microtask chain, \\d+ steps so far',
  },
  'an endless chain of both': {
    source: 'async function culprit() { for (;;) await new Promise(process.nextTick); }',
    cause: 'ticks and microtasks in turn, \\d+ steps so far',
  },
  'while (true)': {
    source: 'function culprit() { while (true); }',
    cause: 'one callback that has not returned',
  },
};

/** Whole numbers below a limit, the same for the same seed. */
function seeded(seed) {
  let state = seed;
  return (limit) => {
    state = (Math.imul(state, 1664525) + 1013904223) >>> 0;
    return Math.floor((state / 2 ** 32) * limit);
  };
}

const labelsOf = (trace) => Array.from(trace.marks(), ({ label }) => label);

/** Checks that a trace of BUSY is one unbroken window, and returns its last mark's number. */
function assertUnbroken(trace) {
  assert.equal(trace.damage, null);
  const numbers = labelsOf(trace).map(Number);
  const hole = numbers.findIndex((number, index) => number !== numbers[0] + index);
  assert.equal(hole, -1, `${numbers[hole]} follows ${numbers[hole - 1]}`);
  if (trace.dropped === 0) assert.equal(numbers[0] ?? 0, 0);
  return numbers.at(-1) ?? -1;
}

const filesOf = ({ cwd }) => traceFiles(`${cwd}/traces`);

/** Runs `source` to its end under the preload, which records to `traces`. */
function runPreloaded(source, { env, flags = [], ...options } = {}) {
  const all = { flags: [...flags, '-r', REGISTER], env: { LOOPTRACE_DIR: 'traces', ...env } };
  return runSource(source, { ...all, ...options });
}

/** Starts `source` in the same way. */
function startPreloaded(source, { env, flags = [], ...options } = {}) {
  const all = { cwd: scratch({ 'app.js': source }), env: { LOOPTRACE_DIR: 'traces', ...env } };
  const run = startNode([...flags, '-r', REGISTER, 'app.js'], { ...all, ...options });
  const kill = () => {
    run.child.kill('SIGKILL');
    return run.done;
  };
  return { ...run, kill };
}

module.exports = {
  BUSY,
  DETAILS,
  STALLS,
  assertUnbroken,
  filesOf,
  labelsOf,
  runPreloaded,
  seeded,
  startPreloaded,
};
