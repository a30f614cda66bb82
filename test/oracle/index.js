'use strict';
// Runs programs under a witness that reads the true place off the native stack, and so shares no
// mechanism with the tracer.

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { scratch, startNode } = require('../support/run');

const WITNESS = path.join(__dirname, 'witness.js');
const DETAILS = ['drains', 'tasks', 'stacks'];
const INCLUDE = path.resolve(process.execPath, '../../include');
const INCLUDE_FLAGS = [`-I${INCLUDE}/node`, `-I${INCLUDE}`];
const PHASE_OF_CALLEE = {
  uv__run_timers: 'timers',
  uv__run_pending: 'pending',
  // From libuv 1.52 an inlined pending pass calls these directly.
  uv__io_cb: 'pending',
  uv__stream_io: 'pending',
  uv__udp_io: 'pending',
  uv__run_idle: 'idle',
  uv__run_prepare: 'prepare',
  uv__io_poll: 'poll',
  uv__run_check: 'check',
};

const isSupported = process.platform === 'linux' && process.arch === 'x64';
/** Options for a suite that needs the witness. */
const needsOracle = {
  skip: !isSupported && 'the stack oracle reads x86-64 code on Linux',
  concurrency: 2,
};

function buildAddon() {
  const addon = path.join(scratch(), 'stack.node');
  const flags = [
    '-std=c23',
    '-O0',
    '-fno-omit-frame-pointer',
    '-shared',
    '-fPIC',
    ...INCLUDE_FLAGS,
  ];
  execFileSync('cc', [...flags, path.join(__dirname, 'stack.c'), '-o', addon]);
  return addon;
}

// The phase of each call in uv_run, by its return offset. Two passes may be inlined: pending calls
// a watcher with POLLOUT (4), and the other calls belong to close.
function callSitesOfUvRun() {
  const maps = fs.readFileSync('/proc/self/maps', 'utf8');
  const libuv = /\S*libuv\.so\S*/.exec(maps)?.[0] ?? process.execPath;
  const flags = ['-d', '--no-show-raw-insn', '--disassemble=uv_run'];
  const listing = execFileSync('objdump', [...flags, libuv], { encoding: 'utf8' });
  const code = Array.from(listing.matchAll(/^ *([0-9a-f]+):\t(.*)/gm), ([, address, text]) => ({
    address: Number.parseInt(address, 16),
    text,
  }));
  const sites = {};
  code.slice(0, -1).forEach(({ text }, index) => {
    if (!/^(addr32 )?call/.test(text)) return;
    const before = code.slice(Math.max(0, index - 4), index);
    const passesPollout = before.some((line) => line.text.includes('$0x4,%edx'));
    const inlined = text.includes('*') && passesPollout ? 'pending' : 'close';
    const offset = code[index + 1].address - code[0].address;
    sites[offset] = PHASE_OF_CALLEE[/<(\w+)/.exec(text)?.[1]] ?? inlined;
  });
  assert(Object.values(sites).includes('poll'), 'cannot read the phases out of this uv_run');
  return sites;
}

let oracle;

/**
 * Runs Node with `args`, with the witness as the global `witness`. `settings` reach the program as
 * `witness.settings`. Resolves with the outcome, all threads' `readings`, and `faults`.
 */
async function observe(args, settings = {}, options = {}) {
  oracle ??= { addon: buildAddon(), sites: callSitesOfUvRun() };
  const cwd = options.cwd ?? scratch();
  const report = path.join(cwd, 'report.jsonl');
  const env = { ...options.env, WITNESS: JSON.stringify({ ...oracle, report, ...settings }) };
  const outcome = await startNode(['-r', WITNESS, ...args], { cwd, env }).done;
  assert(fs.existsSync(report), `no report (${outcome.signal}): ${outcome.stderr}`);
  const parts = fs.readFileSync(report, 'utf8').trim().split('\n').map(JSON.parse);
  const all = (key) => parts.flatMap((part) => part[key]);
  return { ...outcome, readings: all('readings'), faults: all('faults'), drains: all('drains') };
}

/** As `observe`, and fails unless the program ended well and the tracer agreed with the witness. */
async function verify(args, settings, options) {
  const outcome = await observe(args, settings, options);
  assert.equal(outcome.signal ?? outcome.status, 0, outcome.stderr);
  assert.equal(
    outcome.faults.length,
    0,
    [settings.seed, ...outcome.faults.slice(0, 10)].join('\n'),
  );
  assert(
    outcome.readings.some((reading) => reading.isRecorded),
    'nothing was said while recording',
  );
  return outcome;
}

/** As `verify`, for the text of a program. */
function verifySource(source, settings, { name = 'app.js', flags = [], env } = {}) {
  return verify([...flags, name], settings, { env, cwd: scratch({ [name]: source }) });
}

const program = (name) => path.join(__dirname, 'programs', name);

/** Verifies programs/tangle.js with as many seeds as TANGLES asks for. */
async function verifyTangle(settings) {
  const args = ['--expose-gc', '--no-deprecation', program('tangle.js')];
  for (let index = 0; index < (process.env.TANGLES ?? 1); index++) {
    const seed = `${settings.detail} ${index}`;
    await verify(args, { seed, details: DETAILS, ...settings });
  }
}

module.exports = {
  DETAILS,
  INCLUDE_FLAGS,
  needsOracle,
  observe,
  program,
  verify,
  verifySource,
  verifyTangle,
};
