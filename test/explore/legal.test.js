'use strict';
// No schedule gives an order that real Node cannot. SEEDS=1000 tries that many for each program.

const assert = require('node:assert/strict');
const path = require('node:path');
const { test } = require('node:test');
const { Runs } = require('../../lib/explore/runs');
const { ROOT, cli, scratch } = require('../support/run');
require('./support');

const SEEDS = Number(process.env.SEEDS ?? 6);
const LEGAL = path.join(__dirname, 'programs/legal.js');

/** Runs the script that `wordsFor(seed)` gives under that seed's random delays. */
async function assertPasses(wordsFor, longest) {
  const { signal } = new AbortController();
  let delays = 0;
  for (let seed = 0; seed < SEEDS; seed++) {
    const program = { words: wordsFor(seed), isScript: true, cwd: ROOT, root: ROOT };
    const chaos = {
      seed,
      chance: 0.5,
      stallChance: (seed % 3) / 6,
      shortest: (seed % 2) / 200,
      longest,
    };
    const plan = { clock: 'virtual', skips: true, random: seed, decisions: [], chaos };
    const { failures, threads } = await new Runs(program, scratch(), { signal }).run(plan);
    assert.deepEqual(failures, [], `seed ${seed}`);
    delays += threads[0].delays.length;
  }
  assert.ok(delays > SEEDS);
}

test("Node's guarantees hold", () => assertPasses(() => [LEGAL], 500));

test('a generated program keeps to the model and to every guaranteed verdict', () =>
  assertPasses((seed) => [path.join(ROOT, 'test/model/check.js'), 'soundness', '1', `${seed}`], 8));

test('they hold with workers, children and work that blocks', () => {
  const args = [
    'explore',
    '--runs',
    `${Math.min(SEEDS / 2, 100)}`,
    '--max-delay=30',
    '--seed=1',
    LEGAL,
  ];
  const { status, stdout, stderr } = cli(args, { env: { SLOW: '1' }, timeout: 0 });
  assert.equal(status, 0, stdout + stderr);
  assert.equal(stdout.split('\n').length, 2, stdout);
});

const HOLDS = {
  'a pool of one thread keeps its order': `
    process.env.UV_THREADPOOL_SIZE = 1;
    let done = 0;
    for (const index of [0, 1, 2, 3]) fs.stat('.', () => assert.equal(index, done++));`,
  'work that is queued at process.exit is still done': `
    if (process.argv[2]) {
      for (const name of 'abcdef') fs.mkdir(process.argv[2] + name, () => {});
      process.exit();
    }
    const base = fs.mkdtempSync('made-') + '/';
    require('node:child_process').execFileSync(process.execPath, [__filename, base]);
    assert.equal(fs.readdirSync(base).length, 6);`,
  'work is done while the thread spins on its effect': `
    const name = fs.mkdtempSync('made-');
    for (let i = 0; i < 6; i++) fs.stat('.', () => {});
    fs.rmdir(name, () => {});
    while (fs.existsSync(name));`,
  'a worker can be terminated with work in flight': `
    const source = 'for (let i = 0; i < 9; i++) require("fs").stat(".", () => {}); require("worker_threads").parentPort.postMessage(0)';
    const worker = new (require('node:worker_threads').Worker)(source, { eval: true });
    worker.on('message', () => worker.terminate());`,
};

for (const [name, source] of Object.entries(HOLDS)) {
  test(name, () => {
    const cwd = scratch({
      'app.js': `const assert = require('node:assert'), fs = require('node:fs');${source}`,
    });
    const { stdout, stderr } = cli(
      ['explore', '--runs=3', '--max-delay=40', '--seed=2', 'app.js'],
      { cwd },
    );
    assert.match(stdout, /^no failure in 3 runs.*\n$/, stderr);
  });
}
