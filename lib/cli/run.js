'use strict';
// looptrace [run] script.js, and looptrace [run] -- command

const fs = require('node:fs');
const path = require('node:path');
const { DEFAULT_FOLDER, DEFAULT_KEEP, makeFolder, stamp } = require('../files');
const { native } = require('../native');
const { badOption, settingsFromVariables, START_OPTIONS, VARIABLES } = require('../options');
const { painter, plural, safe, wantsColor } = require('../report/words');
const { readArguments, TIMELINE_FLAGS } = require('./arguments');
const { dieBy, runChild } = require('./child');
const { withProgress } = require('./progress');
const { filesUnder, titleOf, tracesAt, warn } = require('./traces');

const { bufferSize, ...SAME_NAMES } = START_OPTIONS;
const FLAGS = { ...SAME_NAMES, buffer: bufferSize, 'buffer-size': bufferSize, ...TIMELINE_FLAGS };
const REGISTER = path.resolve(__dirname, '../register.js');
const RUN_FOLDER = /^run-\d{8}T\d{6}\.\d{3}Z-p\d+$/;
const FILES_PER_RUN = 256;
const TIMELINES_SHOWN = 8;
const PACKAGE_MANAGER = /\/(npm|npx|pnpm|pnpx|yarn|corepack)(-cli)?(\.[cm]?js)?$/;

/** @param {string[]} operands */
function checkScript(operands) {
  const [script] = operands;
  try {
    // Node's own search, which also finds `app` and `.`.
    require.resolve(path.resolve(script));
  } catch {
    throw new Error(
      `cannot find the script ${script}; for a command, use: looptrace -- ${operands.join(' ')}`,
    );
  }
}

/**
 * @param {string} parent
 * @param {number} keep
 */
function removeOldRuns(parent, keep) {
  const runs = fs.readdirSync(parent).filter((name) => RUN_FOLDER.test(name));
  for (const name of runs.sort().reverse().slice(keep)) {
    try {
      const files = filesUnder(path.join(parent, name));
      if (files.some(native.isLive)) continue;
      for (const file of files) fs.unlinkSync(file);
      fs.rmdirSync(path.join(parent, name));
    } catch {
      // It holds something that is not ours, or another run has just removed it.
    }
  }
}

/**
 * A folder of its own tells this run's traces from those of others.
 * @param {string} dir
 * @param {number} keep
 */
function makeRunFolder(dir, keep) {
  try {
    const parent = path.resolve(dir);
    makeFolder(parent);
    removeOldRuns(parent, keep);
    const folder = path.join(parent, `run-${stamp(Date.now(), process.pid)}`);
    makeFolder(folder);
    return folder;
  } catch (cause) {
    throw new Error(`cannot keep traces in ${dir}: ${/** @type {Error} */ (cause).message}`, {
      cause,
    });
  }
}

/** @param {import('../options').Settings} settings */
function environmentFor(settings) {
  // `--import` would run a CommonJS entry inside a microtask, and so change its order.
  const preload = `--require "${REGISTER.replace(/["\\]/g, '\\$&')}"`;
  /** @type {NodeJS.ProcessEnv} */
  const env = {
    ...process.env,
    NODE_OPTIONS: `${preload} ${process.env.NODE_OPTIONS ?? ''}`.trim(),
  };
  for (const [name, value] of Object.entries(settings)) {
    if (value !== undefined)
      env[VARIABLES[/** @type {keyof typeof VARIABLES} */ (name)]] = String(value);
  }
  return env;
}

/**
 * @param {string} folder
 * @param {import('..').FormatOptions} options
 */
function printTimelines(folder, options) {
  const files = filesUnder(folder);
  if (files.length === 0) {
    fs.rmdirSync(folder);
    warn('nothing was recorded: no Node process ran');
    return;
  }
  const color = wantsColor(process.stderr);
  const paint = painter(color);
  let shown = 0;
  for (const { trace } of tracesAt(folder)) {
    if (files.length > 1 && PACKAGE_MANAGER.test(trace.info.script)) continue;
    // Past the first few, only what looks wrong.
    if (shown >= TIMELINES_SHOWN && trace.findings().length === 0) continue;
    shown++;
    const title = files.length > 1 ? `${paint('bold', `== ${titleOf(trace)}`)}\n` : '';
    const timeline = withProgress('reading', () => trace.format({ ...options, color }));
    process.stderr.write(`\n${title}${timeline}\n`);
  }
  const saved = files.length > 1 ? folder : files[0];
  const near = path.relative(process.cwd(), saved);
  const more =
    shown < files.length ? ` (${plural(files.length - shown, 'more thread')} not shown)` : '';
  process.stderr.write(
    `\ntrace${files.length > 1 ? 's' : ''}: ${safe(near.startsWith('..') ? saved : near)}${more}\n`,
  );
}

/** @param {string[]} args */
module.exports = async function run(args) {
  const { values, operands, hasDashes } = readArguments(args, FLAGS, true);
  if (operands.length === 0) throw badOption('no script to run; see looptrace --help');
  if (!hasDashes) checkScript(operands);

  const { all, limit, buffer, 'buffer-size': size = buffer, ...flags } = values;
  /** @type {import('../options').Settings} */
  const asked = {
    detail: 'stacks',
    console: true,
    ...settingsFromVariables(process.env),
    ...flags,
  };
  const folder = makeRunFolder(asked.dir ?? DEFAULT_FOLDER, asked.keep ?? DEFAULT_KEEP);
  const env = environmentFor({
    ...asked,
    bufferSize: size ?? asked.bufferSize,
    dir: folder,
    keep: FILES_PER_RUN,
  });

  const { status, signal } = await runChild(
    hasDashes ? operands : [process.execPath, ...operands],
    env,
  ).catch((error) => {
    fs.rmdirSync(folder);
    throw error;
  });
  try {
    printTimelines(folder, { all, limit });
  } catch (error) {
    // The program's own status matters more.
    warn(/** @type {Error} */ (error).message);
  }
  return signal ? dieBy(signal) : (status ?? 0);
};
