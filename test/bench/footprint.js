'use strict';
// Start-up time, memory, and how long a stretch of a saturated server the default ring holds.

const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { inScratch, resultOf } = require('./measure');
const { median, printTable, whole, withSpread } = require('./tables');

const START_UPS = 60;
const SECONDS_OF_LOAD = 20;
const STEADY_RATE = 1000;
const MB = 1024 * 1024;
const REGISTER = path.resolve(__dirname, '../../lib/register.js');

function timeStartUp(folder) {
  fs.writeFileSync(path.join(folder, 'empty.js'), '');
  const time = (flags) => {
    const start = performance.now();
    spawnSync(process.execPath, [...flags, 'empty.js'], { cwd: folder, stdio: 'ignore' });
    return performance.now() - start;
  };
  const pairs = Array.from({ length: START_UPS }, () => [time([]), time(['-r', REGISTER])]);
  const ratios = pairs.map(([empty, preloaded]) => preloaded / empty);
  const untraced = median(pairs.map(([empty]) => empty)).toFixed(1);
  return [`Start-up with the preload, against ${untraced} ms`, `${withSpread(ratios)}x`];
}

// Runs in the server's process.
function serve(workload, detail) {
  const recorder = detail === 'untraced' ? null : require('../..').start({ detail });
  // V8's heap swings by more than the whole allowance, and is the same size traced or not.
  const outsideHeap = () =>
    process.memoryUsage.rss() - require('node:v8').getHeapStatistics().total_physical_size;
  let halfway;
  let requests = 0;
  const { run } = require('./workloads')[workload];
  (function count() {
    run(1000, count);
    requests += 1000;
  })();
  setTimeout(() => (halfway = outsideHeap()), SECONDS_OF_LOAD * 500);
  setTimeout(() => {
    const memory = outsideHeap();
    const [first] = recorder?.snapshot().events() ?? [];
    const seconds = (performance.now() - first?.start) / 1000;
    const result = { memory, growth: memory - halfway, seconds, rate: requests / SECONDS_OF_LOAD };
    fs.writeSync(1, `result ${JSON.stringify(result)}\n`);
    process.exit();
  }, SECONDS_OF_LOAD * 1000);
}

// At this rate each request has an iteration to itself, and so takes more room than under load.
async function reachAtSteadyRate() {
  const { loadedService } = require('../capture/support');
  await using service = await loadedService({ isIdle: true, env: { LOOPTRACE_BUFFER: '256KB' } });
  const agent = new (require('node:http').Agent)({ keepAlive: true });
  const start = performance.now();
  for (let sent = 0; sent < STEADY_RATE * SECONDS_OF_LOAD; await sleep(1))
    for (; sent < ((performance.now() - start) * STEADY_RATE) / 1000; sent++)
      service.get('/', agent).catch(() => {});
  const { start: from, end, dropped } = service.ring().summary();
  assert(dropped > 0, 'the ring never filled');
  const minutes = (((end - from) / 60_000) * 8 * MB) / (256 * 1024);
  return [
    `\`drains\`: the ring's reach at ${whole(STEADY_RATE)} requests a second`,
    `${minutes.toFixed(1)} min`,
  ];
}

async function measureFootprint() {
  const rows = [await inScratch(timeStartUp)];
  const underLoad = (...args) => resultOf([process.execPath, __filename, ...args]);
  const untraced = await underLoad('http', 'untraced');
  for (const detail of ['drains', 'tasks', 'stacks']) {
    const { memory, growth, seconds, rate } = await underLoad('http', detail);
    const [added, grown] = [memory - untraced.memory, growth].map((bytes) =>
      (bytes / MB).toFixed(1),
    );
    rows.push([
      `\`${detail}\`: memory added, with the 8 MiB ring; growth in the last 10 s`,
      `${added} MiB; ${grown} MiB`,
    ]);
    rows.push([
      `\`${detail}\`: the ring's reach at ${whole(rate)} requests a second`,
      `${seconds.toFixed(1)} s`,
    ]);
  }
  rows.push(await reachAtSteadyRate());
  printTable('Footprint', ['', 'Measured'], rows);
}

if (require.main === module) serve(...process.argv.slice(2));
module.exports = measureFootprint;
