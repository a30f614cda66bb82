'use strict';
// The self-test: runs work whose place is known under the probes, and compares. It may crash, so it
// has a process to itself and reports as it goes, a line of JSON at a time.

const fs = require('node:fs');
const { native, shared } = require('../native');

const REPORT_FD = 3;
const LOAN = 64 * 1024;
const SMALL_RING = 1024 * 1024;

/**
 * @typedef {object} Line
 * @property {string} [stage] what is about to be tried
 * @property {import('../proof').Check} [check]
 * @property {string} [error] what kept the test from going on
 * @property {boolean} [isOver]
 */

/** @param {Line} line */
const report = (line) => fs.writeSync(REPORT_FD, `${JSON.stringify(line)}\n`);

/** @param {import('../addon').Untyped} error */
function giveUp({ code, message, reason = message }) {
  const line = String(reason).split('\n')[0];
  const isNodes = code === 'ERR_LOOPTRACE_UNSUPPORTED';
  report(isNodes ? { check: { name: 'its internals', fault: line } } : { error: line });
  process.exit(1);
}

/**
 * @param {import('../..').Detail} detail
 * @param {string} firstPhase the one that this is called in
 */
async function testAt(detail, firstPhase) {
  const { openPort, runWork } = require('./work');
  const oldPort = openPort();
  report({ stage: `recording at ${detail} detail` });
  const options = { detail, bufferSize: SMALL_RING, console: detail === 'stacks' };
  const recorder = require('../../recorder').startRecorder(options);
  await runWork(detail, (stage) => report({ stage }), giveUp, oldPort);
  const release = require('./work').holdLoop();
  const run = { trace: recorder.stop(), firstPhase };
  release();
  for (const check of require('./checks').checksOf(run))
    report({ check: { ...check, name: `${check.name} at ${detail} detail` } });
}

/** @returns {number} */
function roomAtOverflow() {
  try {
    return roomAtOverflow();
  } catch {
    return native.tryStackLimit(LOAN);
  }
}

async function main() {
  report({ stage: "V8's microtask queue" });
  native.tryMicrotaskQueue();
  report({ check: { name: "V8's microtask queue" } });
  const name = "V8's stack limit";
  report({ stage: name });
  const isWhereExpected = Math.abs(roomAtOverflow() - LOAN) < LOAN / 4;
  report({
    check: { name, fault: isWhereExpected ? undefined : 'it is not where the stack ends' },
  });
  shared.isSelfTest = true;
  await testAt('drains', 'main');
  // Only the native stack tells the phase in which a recording begins.
  await new Promise((resolve) => fs.access('.', () => resolve(testAt('stacks', 'poll'))));
  const { PROGRAMS, checkTimeline } = require('./timelines');
  for (const program of PROGRAMS) {
    report({ stage: program.name });
    report({ check: await checkTimeline(program) });
  }
  report({ isOver: true });
  process.exit(0);
}

main().catch(giveUp);
