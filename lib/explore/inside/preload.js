'use strict';
// Starts the engine in each thread of a run. What goes wrong is left in the thread's log.

const fs = require('fs');
const path = require('path');
const { threadId } = require('worker_threads');
const { NAME_VARIABLE, ORDERS_FILE, RUN_VARIABLE, TOTAL_FILE } = require('../names');

// Code that runs for less than this takes no time on the clock. What takes 5 ms on a slow or busy
// machine takes under one on a fast one, so the fine clock shows only what a real machine could.
const GRAINS = { virtual: 100, fine: 5, real: 0 };
const IDLE_SKIPPED = 60_000;

/** @param {string} folder */
function claimLog(folder) {
  const ofProcess = process.env[NAME_VARIABLE] || 'main';
  const wanted = threadId
    ? `${ofProcess.slice(0, ofProcess.lastIndexOf('.'))}.w${threadId}`
    : ofProcess;
  // A shell or a synchronous call starts several processes under one name.
  for (let repeat = 1; ; repeat++) {
    const name = repeat > 1 ? `${wanted}+${repeat}` : wanted;
    const file = path.join(folder, `${name}.log`);
    try {
      fs.writeFileSync(file, '', { flag: 'wx' });
      return { name, file };
    } catch (error) {
      if (Object(error).code !== 'EEXIST') throw error;
    }
  }
}

/**
 * @param {import('../types').Orders} orders
 * @returns {Record<string, number>}
 */
function settingsFor({ clock, skips, chaos, allowance, explorer }) {
  // Others can tell how long a worker or a child takes.
  const maySkip = skips && threadId === 0;
  return {
    ...chaos,
    grain: GRAINS[clock],
    countsEveryWait: Number(clock === 'fine'),
    allowance: allowance === undefined ? Number.POSITIVE_INFINITY : allowance,
    skipsDelays: Number(maySkip),
    skipsIdle: maySkip && process.ppid === explorer ? IDLE_SKIPPED : 0,
  };
}

/**
 * @param {string} folder
 * @param {{ name: string, file: string }} log
 */
function start(folder, { name, file }) {
  const { loadEngine } = require('../engine');
  const { DELAYS } = require('../decisions');
  /** @type {import('../types').Orders} */
  const orders = JSON.parse(fs.readFileSync(path.join(folder, ORDERS_FILE), 'utf8'));
  const internals = require('../../hooks/internals').reachInternals();
  const { timeOrigin } = internals;
  const engine = loadEngine();
  const sites = require('./sites')(internals, engine, orders.root);

  let children = 0;
  function nameNextChild() {
    process.env[NAME_VARIABLE] = `${name}.${++children}`;
  }
  const items = require('./items')(internals, engine, sites, nameNextChild);
  require('./waits')(internals, engine).apply();
  const about = { pid: process.pid, threadId, origin: timeOrigin / 1e6 };
  fs.appendFileSync(file, `thread\t${JSON.stringify(about)}\n`);
  nameNextChild();
  if (orders.random !== undefined)
    Math.random = require('../random').randomFrom(`${orders.random} ${name}`);

  const settings = { ...settingsFor(orders), timeOrigin };
  engine.start(settings, file, sites.cells, internals.loopStart, path.join(folder, TOTAL_FILE));
  for (const { kind, what, site, nth, ms, thread = name } of orders.decisions)
    if (thread === name) engine.decide(DELAYS.indexOf(kind), what, site, nth, ms);
  items.follow();
}

const folder = process.env[RUN_VARIABLE];
try {
  const log = folder ? claimLog(folder) : undefined;
  try {
    if (folder && log) start(folder, log);
  } catch (error) {
    if (log)
      fs.appendFileSync(log.file, `thread\t${JSON.stringify({ fault: Object(error).message })}\n`);
  }
} catch {
  // The run is over, or this process may not write. It goes on as it would without us.
}
