'use strict';
// Do captures leave memory flat, and lose no request? Takes them in a row from a loaded server.
//
//   node test/bench/captures.js [count]

const assert = require('node:assert/strict');
const { capture, loadedService } = require('../capture/support');
const { median } = require('./tables');

const count = Number(process.argv[2] ?? 200);
const MIB = 2 ** 20;
const ALLOWED_GROWTH = 2 * MIB;

async function main() {
  // A fixed young generation and a ring that is soon full, or their growth would drown the signal.
  await using service = await loadedService({
    flags: ['--expose-gc', '--min-semi-space-size=1', '--max-semi-space-size=1'],
    env: { LOOPTRACE_BUFFER: '64KB' },
    timeout: count * 5000,
  });
  const samples = [];
  while (samples.length < count) {
    const trace = await capture(service, '--for', '100ms').trace();
    assert.deepEqual([trace.detail, trace.ending.how, trace.damage], ['stacks', 'stopped', null]);
    samples.push(JSON.parse(await service.get('/memory')));
  }

  // The first quarter is left out: V8 compiles.
  const quarter = (index) => samples.slice((index * count) / 4, ((index + 1) * count) / 4);
  const growth = (read) => median(quarter(3).map(read)) - median(quarter(1).map(read));
  const [resident, heap] = [growth(({ rss }) => rss), growth(({ heapUsed }) => heapUsed)];
  console.table([
    { ...service.counts, 'resident growth, MiB': resident / MIB, 'heap growth, MiB': heap / MIB },
  ]);
  process.exitCode = service.counts.lost === 0 && Math.max(resident, heap) < ALLOWED_GROWTH ? 0 : 1;
}

main();
