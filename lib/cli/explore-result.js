'use strict';
// Saves and prints the result of `looptrace explore`.

const fs = require('node:fs');
const path = require('node:path');
const { tailOf } = require('../explore/failures');
const { OUTPUTS } = require('../explore/names');
const { decisionText, scheduleText } = require('../explore/schedule-file');
const { linesOf } = require('../explore/traced');
const { makeFolder } = require('../files/folders');
const { caveatsOf, failureLines, findingLines } = require('../report/exploration');
const {
  duration,
  number,
  painter,
  plural,
  safe,
  shellWord,
  wantsColor,
} = require('../report/words');
const { defuse } = require('../report/json');
const { native } = require('../runtime/native');

/**
 * @typedef {import('../explore/types').Finding} Finding
 * @typedef {import('../explore/types').Program} Program
 * @typedef {import('../explore/types').Run} Run
 * @typedef {import('../explore/search').Options & { dir: string, json: boolean }} Options
 */

const OUTPUT_LINES = 20;

/**
 * @param {Run} run
 * @param {string} folder
 */
function keep(run, folder) {
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  if (fs.existsSync(run.traces)) fs.cpSync(run.traces, folder, { recursive: true });
  for (const name of OUTPUTS)
    fs.copyFileSync(path.join(run.folder, name), path.join(folder, `${name}.txt`));
  return folder;
}

/**
 * @param {Program} program
 * @param {Finding} finding
 * @param {string} dir
 * @param {import('../explore/runs').Runs} runs
 */
function save({ words, isScript, cwd, root, flip }, { failure, plan, passed, failed }, dir, runs) {
  // Another checkout has the same files under another root.
  const portable = words.map((word) =>
    word.startsWith(`${root}/`) ? `./${path.relative(cwd, word)}` : word,
  );
  const folder = path.relative(root, cwd) || '.';
  const hangs = failure.isHang || failed?.cutOffAt !== undefined;
  const schedule = {
    words: portable,
    isScript,
    folder,
    flip,
    lines: flip && linesOf(runs.first, flip),
    plan,
    timeout: hangs ? runs.limitFor(plan) : undefined,
  };
  const text = scheduleText(schedule, failureLines(failure));

  const name = path
    .parse(words[0])
    .name.replace(/[^\w.-]/g, '_')
    .slice(0, 60);
  const base = path.join(dir, `${name}-${native.hash(text).slice(-6)}`);
  makeFolder(dir);
  fs.writeFileSync(`${base}.schedule`, text);
  fs.rmSync(base, { recursive: true, force: true });
  return {
    schedule: `${base}.schedule`,
    passed: passed && keep(passed, path.join(base, 'passed')),
    failed: failed && keep(failed, path.join(base, 'failed')),
  };
}

/** @param {ReturnType<typeof save>} files */
function commandLines({ schedule, passed, failed }) {
  const lines = [`replay   looptrace replay ${shellWord(schedule)}`];
  if (passed && failed)
    lines.push(`compare  looptrace diff ${shellWord(passed)} ${shellWord(failed)}`);
  else if (failed) lines.push(`open     looptrace show ${shellWord(failed)}`);
  return lines;
}

/**
 * @param {Program} program
 * @param {Options} options
 * @param {import('../explore/search').Search} search
 * @param {import('../explore/runs').Runs} runs
 * @param {NodeJS.Signals} [signal] that interrupted it
 */
function printResult(program, options, search, runs, signal) {
  const { tried } = search;
  const finding = search.pursuit?.finding;
  const { seed, maxDelay } = options;
  const files = finding && save(program, finding, options.dir, runs);
  const nothing = `${signal ? 'interrupted: ' : ''}${program.flip ? 'no flip' : 'no failure'} in ${plural(tried, 'run')}, with delays of up to ${number(maxDelay)} ms and seed ${seed}`;
  const [headline, ...lines] = finding ? findingLines(finding, options, program.root) : [nothing];
  const caveats = caveatsOf(search, runs.first);
  if (caveats.length > 0) lines.push('', ...caveats);
  if (files) lines.push('', ...commandLines(files));

  const stream = options.json ? process.stderr : process.stdout;
  const paint = painter(wantsColor(stream));
  stream.write(`${[paint(finding ? 'red' : 'green', headline), ...lines].join('\n')}\n`);
  if (!options.json) return;
  const leastOf = (/** @type {number} */ index) => finding?.shortened[index]?.least;
  const result = {
    found: finding !== undefined,
    runs: tried,
    schedule: files ? path.resolve(files.schedule) : null,
    decisions: (finding?.plan.decisions ?? []).map((decision, index) => ({
      ...decision,
      least: leastOf(index),
      text: decisionText(decision),
    })),
    seed,
    interrupted: signal !== undefined,
    ...(finding && {
      foundAfter: Math.round(finding.foundAfter),
      test: finding.failure.test,
      message: finding.failure.message,
      replays: finding.replays,
      passed: files?.passed && path.resolve(files.passed),
      failed: files?.failed && path.resolve(files.failed),
    }),
  };
  process.stdout.write(`${defuse(JSON.stringify(result))}\n`);
}

/**
 * @param {Run} run
 * @param {boolean} hasPassed in an earlier run
 */
function printFailsAnyway({ failures: [failure], cutOffAt, folder }, hasPassed) {
  const why = hasPassed
    ? ', though not in every run: the cause may be random numbers, or what an earlier run left behind'
    : ', so there is no race to look for';
  const lines =
    cutOffAt === undefined
      ? [
          `the program fails with no delay at all${why}`,
          ...failureLines(failure).map((line) => `  ${line}`),
        ]
      : [
          `the program hangs with no delay at all: it had not ended after ${duration(cutOffAt)}; if it needs longer, give --timeout`,
        ];
  const output = OUTPUTS.map((name) => path.join(folder, name))
    .flatMap((file) => (fs.existsSync(file) ? tailOf(file).split('\n') : []))
    .filter((line) => line.trim() !== '')
    .slice(-OUTPUT_LINES);
  if (output.length > 1)
    lines.push('The end of its output:', ...output.map((line) => `  ${safe(line.slice(0, 300))}`));
  if (fs.fstatSync(0).isFIFO() || fs.fstatSync(0).isFile())
    lines.push('It was given no standard input, since each run would need it anew.');
  process.stderr.write(`looptrace: ${lines.join('\n')}\n`);
}

module.exports = { printFailsAnyway, printResult };
