'use strict';
// Starts and ends recordings over and over, in the current folder, and fails if anything piles up.
//
//   node --expose-gc churn.js workers|cycles COUNT

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { setImmediate: immediate } = require('node:timers/promises');
const { Worker, isMainThread, parentPort, workerData } = require('node:worker_threads');
const { mark, start } = require('../..');

const DETAILS = ['drains', 'tasks', 'stacks'];
const AT_ONCE = 2;
const KEEP = 2;
const FOLDER = isMainThread ? process.argv[2] : 'workers';

// The watchdog is as eager as it can be, so that it is often at work when the end comes.
const optionsFor = (round) => ({
  detail: DETAILS[round % 3],
  dir: round % 5 < 2 ? FOLDER : undefined,
  keep: KEEP,
  bufferSize: '64KB',
  stall: 1,
});

const FATES = [
  () => setInterval(mark, 1, 'asleep'),
  function ticks() {
    process.nextTick(ticks);
  },
  async () => {
    for (;;) await mark('awaiting');
  },
  () => {
    for (;;) mark('spinning');
  },
  () => process.exit(),
  () => assert.fail('on purpose'),
  () => fs.stat('.', () => {}),
];

const ROUNDS = {
  async workers(round) {
    const worker = new Worker(__filename, { workerData: round });
    // Some are ended at an arbitrary moment of their start.
    if (round % 11 === 0) setTimeout(() => worker.terminate(), round % 97);
    worker.on('message', () => setTimeout(() => worker.terminate(), round % 4));
    worker.on('error', (error) => assert.equal(error.message, 'on purpose'));
    await new Promise((resolve) => worker.on('exit', resolve));
  },

  async cycles(round) {
    const recorder = start(optionsFor(round));
    mark(`cycle ${round}`);
    await [immediate, () => new Promise(process.nextTick), () => fs.promises.stat('.'), () => {}][
      round % 4
    ]();
    assert([...recorder.stop().marks()].some(({ label }) => label === `cycle ${round}`));
  },
};

async function measure() {
  for (let i = 0; i < 3; i++) {
    globalThis.gc();
    await immediate();
  }
  const { rss, heapUsed, external } = process.memoryUsage();
  const count = (folder) => fs.readdirSync(`/proc/self/${folder}`).length;
  const handles = process.platform === 'linux' && {
    threads: count('task'),
    descriptors: count('fd'),
    rings: fs.readFileSync('/proc/self/maps', 'utf8').split('.looptrace').length - 1,
  };
  return { handles, heap: heapUsed + external, rss };
}

async function churn(what, count) {
  let round = 0;
  const runUpTo = async (last) => {
    const lane = async () => {
      while (round < last) await ROUNDS[what](round++);
    };
    await Promise.all(Array.from({ length: AT_ONCE }, lane));
    return measure();
  };
  await fs.promises.stat('.');
  const before = await runUpTo(count / 2);
  const after = await runUpTo(count);
  const growth = (key) => `${((after[key] - before[key]) / 1024).toFixed(0)} KiB`;
  console.log(
    `${count} ${what}: over the second half the heap grew by ${growth('heap')}, resident memory by ${growth('rss')}`,
  );
  assert.deepEqual(after.handles, before.handles);
  assert(after.heap - before.heap < 2 ** 20);
  const rings = fs.readdirSync(FOLDER).filter((name) => name !== '.gitignore');
  assert(rings.length <= KEEP + AT_ONCE, rings.join('\n'));
}

if (isMainThread) {
  churn(process.argv[2], Number(process.argv[3]));
} else {
  start(optionsFor(workerData));
  setImmediate(() => {
    parentPort.postMessage('recording');
    FATES[workerData % FATES.length]();
  });
}
