'use strict';
// looptrace explore script.js, and looptrace explore -- command

const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { projectOf } = require('../explore/project');
const { FailsAnyway } = require('../explore/pursuit');
const { Runs } = require('../explore/runs');
const { Search } = require('../explore/search');
const { admitEngine } = require('../explore/self-test');
const { DEFAULT_FOLDER, expectWritable } = require('../files/folders');
const {
  badOption,
  duration,
  settingsFromVariables,
  START_OPTIONS,
  text,
  truth,
  wholeNumber,
} = require('../options');
const { expectScript, readArguments } = require('./arguments');
const { showStatus } = require('./progress');

const SIGNALS = /** @type {const} */ (['SIGINT', 'SIGQUIT', 'SIGTERM', 'SIGHUP']);
const MAX_JOBS = 256;

/**
 * @param {import('../options').Rule<number>} rule
 * @param {number} most
 * @param {string} expects
 * @returns {import('../options').Rule<number>}
 */
const positive = (rule, most, expects) => ({
  expects,
  read(value, isTyped) {
    const number = rule.read(value, isTyped);
    return number && number <= most ? number : undefined;
  },
});
const span = positive(duration, Number.POSITIVE_INFINITY, `${duration.expects}, above 0`);

const FLAGS = {
  runs: wholeNumber(1),
  time: span,
  seed: wholeNumber(0),
  jobs: positive(wholeNumber(1), MAX_JOBS, `a whole number from 1 to ${MAX_JOBS}`),
  'max-delay': positive(duration, 3_600_000, `${duration.expects}, above 0 and up to an hour`),
  timeout: span,
  flip: { ...text, expects: 'two labels', takesTwo: true },
  dir: START_OPTIONS.dir,
  json: truth,
};

/** @param {string[]} args */
function readRequest(args) {
  const { values, operands, hasDashes, seconds } = readArguments(args, FLAGS, true);
  if (operands.length === 0) throw badOption('no script to explore; see looptrace --help');
  const flip = values.flip === undefined ? undefined : [values.flip, seconds.flip];
  if (flip && flip[0] === flip[1]) throw badOption('--flip needs two different labels');
  if (!hasDashes) expectScript(operands, 'explore');

  const cwd = process.cwd();
  const endless = Number.POSITIVE_INFINITY;
  return {
    program: { words: operands, isScript: !hasDashes, cwd, root: projectOf(cwd) ?? cwd, flip },
    options: {
      runs: values.runs ?? (values.time ? endless : 30),
      time: values.time ?? endless,
      seed: values.seed ?? Math.floor(Math.random() * 1e6),
      jobs: values.jobs ?? 1,
      maxDelay: values['max-delay'] ?? 500,
      timeout: values.timeout,
      dir: values.dir ?? settingsFromVariables(process.env).dir ?? DEFAULT_FOLDER,
      json: values.json ?? false,
    },
  };
}

/**
 * @param {Search} search
 * @param {number} runs
 */
function statusOf({ tried, pursuit }, runs) {
  if (pursuit === undefined) return `run ${tried + 1}${Number.isFinite(runs) ? ` of ${runs}` : ''}`;
  const left = pursuit.finding.plan.decisions.length;
  return `run ${tried} failed; ${pursuit.stage === 'replay' ? 'replaying' : `shrinking, ${left} left`}`;
}

/** @param {string[]} args */
module.exports = async function explore(args) {
  const { program, options } = readRequest(args);
  expectWritable(options.dir);
  await admitEngine();
  using folder = fs.mkdtempDisposableSync(path.join(os.tmpdir(), 'looptrace-explore-'));
  const interruption = new AbortController();
  const interrupt = (/** @type {NodeJS.Signals} */ signal) => interruption.abort(signal);
  const runs = new Runs(program, folder.path, {
    timeout: options.timeout,
    signal: interruption.signal,
  });
  const search = new Search(runs, options, program.flip);

  for (const signal of SIGNALS) process.on(signal, interrupt);
  const hideStatus = showStatus(() =>
    runs.first ? statusOf(search, options.runs) : 'running it with no delay',
  );
  try {
    await search
      .run()
      .catch((error) => {
        if (!interruption.signal.aborted) throw error;
      })
      .finally(hideStatus);
    /** @type {NodeJS.Signals | undefined} */
    const signal = interruption.signal.reason;
    require('./explore-result').printResult(program, options, search, runs, signal);
    if (search.pursuit) return 1;
    return signal ? 128 + os.constants.signals[signal] : 0;
  } catch (error) {
    if (!(error instanceof FailsAnyway)) throw error;
    require('./explore-result').printFailsAnyway(error.run, runs.first !== undefined);
    return 2;
  }
};
