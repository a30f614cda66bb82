'use strict';
// looptrace replay SCHEDULE

const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { delayFor, movedSite } = require('../explore/decisions');
const {
  commandOf,
  environmentFor,
  expectEngine,
  killRun,
  tracedEnvironment,
} = require('../explore/launch');
const { readThreads } = require('../explore/log');
const { programOf } = require('../explore/project');
const { decisionText, readSchedule } = require('../explore/schedule-file');
const { admitEngine } = require('../explore/self-test');
const { marksOf } = require('../explore/traced');
const { DEFAULT_FOLDER, removeFolder } = require('../files/folders');
const { DEFAULT_KEEP } = require('../files/rings');
const { MAX_DELAY, settingsFromVariables, START_OPTIONS } = require('../options');
const { duration, quote, safe } = require('../report/words');
const { expectOperands, expectScript, readArguments } = require('./arguments');
const { dieBy, runChild } = require('./child');
const { passDescriptors } = require('./descriptors');
const { makeRunFolder } = require('./run-folder');
const { filesUnder, warn } = require('./traces');

// As `timeout` has it.
const TIMED_OUT = 124;

/**
 * @param {import('../explore/schedule-file').Schedule} schedule
 * @param {string} logs
 * @param {string} traces
 */
function report({ plan, flip, lines }, logs, traces) {
  const threads = readThreads(logs);
  expectEngine(threads);
  for (const decision of plan.decisions) {
    if (delayFor({ threads }, decision)) continue;
    warn(`this delay no longer applies: ${decisionText(decision)}`);
    const site = movedSite(threads, decision);
    if (site) warn(`its lines may have moved to ${site}`);
  }
  if (flip === undefined) return;
  const [a, b] = marksOf({ threads, traces }, flip, lines ?? flip).map(({ label }) => quote(label));
  warn(b ? `${a} came before ${b}` : `${flip.map(quote).join(' and ')} did not both come`);
}

/** @param {string[]} args */
module.exports = async function replay(args) {
  const { values, operands } = readArguments(args, { dir: START_OPTIONS.dir });
  const [file] = expectOperands(operands, 'replay SCHEDULE');
  const schedule = readSchedule(file);
  const descriptors = passDescriptors();
  await admitEngine();
  const {
    dir = DEFAULT_FOLDER,
    keep = DEFAULT_KEEP,
    bufferSize,
  } = { ...settingsFromVariables(process.env), ...values };
  const [from, parent] = [process.cwd(), path.resolve(dir)];
  const program = programOf(file, schedule);
  process.chdir(program.cwd);
  if (program.isScript) expectScript(program.words);
  const traces = makeRunFolder(parent, keep);
  const logs = fs.mkdtempSync(path.join(os.tmpdir(), 'looptrace-replay-'));

  let isCutOff = false;
  function cutOff() {
    isCutOff = true;
    killRun(logs);
  }
  const timer = schedule.timeout
    ? setTimeout(cutOff, Math.min(schedule.timeout, MAX_DELAY))
    : undefined;
  try {
    const recording = tracedEnvironment({ detail: 'stacks', bufferSize, dir: traces });
    const env = environmentFor(program, schedule.plan, logs, recording);
    const { status, signal } = await runChild(commandOf(program), env, descriptors);
    report(schedule, logs, traces);
    if (isCutOff)
      warn(`the program hangs: it had not ended after ${duration(Number(schedule.timeout))}`);
    process.stderr.write(`trace: ${safe(path.relative(from, traces))}\n`);
    if (isCutOff) return TIMED_OUT;
    return signal ? dieBy(signal) : (status ?? 0);
  } finally {
    clearTimeout(timer);
    fs.rmSync(logs, { recursive: true, force: true });
    if (filesUnder(traces).length === 0) removeFolder(traces);
  }
};
