'use strict';
// Runs one workload under one contender, in a process and a folder of its own.

const { execFileSync, spawn } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const readline = require('node:readline');
const contenders = require('./contenders');
const workloads = require('./workloads');

const SUBJECT = path.join(__dirname, 'subject.js');
const LOAD = path.join(__dirname, 'load.js');
const FEWEST_TIMED = 6000;
const WARM_UPS = 5;

/** Calls `use` with a new folder, and removes the folder afterwards. */
async function inScratch(use) {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'looptrace-bench-'));
  try {
    return await use(folder);
  } finally {
    fs.rmSync(folder, { recursive: true });
  }
}

/** Runs a program that prints `result JSON`, and puts it under load if it prints `port N`. */
async function resultOf([program, ...args], cwd) {
  const child = spawn(program, args, { cwd, stdio: ['ignore', 'pipe', 'inherit'] });
  const endings = [once(child, 'close')];
  let result;
  for await (const line of readline.createInterface(child.stdout)) {
    const [, word, value] = /^(\w+) (.*)/.exec(line);
    if (word === 'result') result = JSON.parse(value);
    else endings.push(once(spawn(process.execPath, [LOAD, value], { stdio: 'inherit' }), 'close'));
  }
  await Promise.all(endings);
  if (result === undefined) throw new Error(`no result from ${args.join(' ')}`);
  return result;
}

const subjectOf = (workload, contender, warmUp, count) => [
  ...(contenders[contender].flags ?? []),
  ...[SUBJECT, workload, contender, warmUp, count].map(String),
];

function timedCount(workload, contender) {
  const { timed } = workloads[workload];
  return Math.max(Math.round(timed / (contenders[contender].slowdown ?? 1)), FEWEST_TIMED);
}

/** Nanoseconds of CPU time for one operation, over all threads, kernel included. */
function cpuTime(workload, contender, count) {
  return inScratch(async (folder) => {
    const { cpu } = await resultOf(
      [process.execPath, ...subjectOf(workload, contender, count, count)],
      folder,
    );
    return (cpu * 1000) / count;
  });
}

let callgrindSwitch;

function buildCallgrindSwitch() {
  const folder = fs.mkdtempSync(path.join(os.tmpdir(), 'looptrace-bench-'));
  process.on('exit', () => fs.rmSync(folder, { recursive: true }));
  const addon = path.join(folder, 'callgrind.node');
  const headers = path.resolve(process.execPath, '../../include/node');
  execFileSync('cc', [
    '-std=c23',
    '-shared',
    '-fPIC',
    `-I${headers}`,
    path.join(__dirname, 'callgrind.c'),
    '-o',
    addon,
  ]);
  return addon;
}

/** User-space instructions for one operation, once V8 has finished optimising. */
function instructions(workload, contender, keepProfile) {
  callgrindSwitch ??= buildCallgrindSwitch();
  const isSlow = (contenders[contender].slowdown ?? 1) >= 30;
  const count = workloads[workload].counted / (isSlow ? 4 : 1);
  const callgrind = [
    'valgrind',
    '-q',
    '--tool=callgrind',
    '--instr-atstart=no',
    '--callgrind-out-file=counts',
  ];
  return inScratch(async (folder) => {
    const subject = subjectOf(workload, contender, count * WARM_UPS, count);
    await resultOf(
      [...callgrind, process.execPath, '--single-threaded', ...subject, callgrindSwitch],
      folder,
    );
    const profile = path.join(folder, 'counts');
    if (keepProfile) fs.mkdirSync(keepProfile, { recursive: true });
    if (keepProfile)
      fs.copyFileSync(profile, path.join(keepProfile, `${workload}-${contender}.callgrind`));
    return Number(/^totals: (\d+)/m.exec(fs.readFileSync(profile, 'utf8'))[1]) / count;
  });
}

module.exports = { cpuTime, inScratch, instructions, resultOf, timedCount };
