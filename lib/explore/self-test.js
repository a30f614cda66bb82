'use strict';
// Proves by behaviour that the engine controls this Node's thread pool, events and clocks.

const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { isTested } = require('../runtime/gate');
const { loadEngine } = require('./engine');
const { expectEngine } = require('./launch');
const { Runs } = require('./runs');

const HOUR = 3_600_000;

// With no delays it would note the signal and the stat, and never reach the timer.
const TRIAL = [
  'const order = [], [date, time] = [Date.now(), performance.now()];',
  "const note = (what) => order.push(what + ' ' + [Date.now() - date, performance.now() - time].map((ms) => Math.round(ms / 3600000)));",
  "require('node:fs').stat('/', () => note('stat'));",
  "process.once('SIGUSR2', () => note('signal')).kill(process.pid, 'SIGUSR2');",
  "setTimeout(() => note('timer'), 3600000).unref();",
  "process.on('exit', () => { if (order.join() !== 'timer 1,1,signal 2,2,stat 3,3') throw new Error('it ran ' + order.join(' ')); });",
].join('\n');

/** @type {import('./types').Decision[]} */
const DECISIONS = [
  { kind: 'finish', ms: 3 * HOUR, what: 'fs.stat', nth: 1, site: 'trial.js:3' },
  { kind: 'arrive', ms: 2 * HOUR, what: 'signal', nth: 1, site: 'trial.js:4' },
];

/** Resolves with why schedules cannot run on this Node, or with an empty string. */
async function faultOfEngine() {
  using folder = fs.mkdtempDisposableSync(path.join(os.tmpdir(), 'looptrace-trial-'));
  const root = fs.realpathSync(folder.path);
  try {
    loadEngine();
    fs.writeFileSync(path.join(root, 'trial.js'), TRIAL);
    const program = { words: ['trial.js'], isScript: true, cwd: root, root };
    const runs = new Runs(program, root, { signal: AbortSignal.timeout(60_000) });
    const run = await runs.run({ clock: 'virtual', skips: true, random: 0, decisions: DECISIONS });
    expectEngine(run.threads);
    return run.failures[0]?.message ?? '';
  } catch (error) {
    return /** @type {Error} */ (error).message;
  }
}

/** Throws unless schedules can be trusted here. */
async function admitEngine() {
  loadEngine();
  const fault = isTested() ? '' : await faultOfEngine();
  if (fault !== '')
    throw new Error(`schedules cannot run on Node ${process.versions.node}: ${fault}`);
}

module.exports = { admitEngine, faultOfEngine };
