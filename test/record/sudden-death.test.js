'use strict';
// A ring file holds everything up to the last finished event, however and whenever its process
// ends, and at any moment before that. KILLS=1000 makes the first test thorough.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { constants } = require('node:os');
const { test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const { load } = require('../..');
const {
  BUSY,
  DETAILS,
  assertUnbroken,
  filesOf,
  labelsOf,
  runPreloaded,
  seeded,
  startPreloaded,
} = require('../formats/fixtures');

const KILLS = Number(process.env.KILLS ?? 12);
const openSpans = (trace) => [...trace.events()].filter(({ end }) => end === null);

test('a kill at a random moment leaves every finished mark in the window', async () => {
  const random = seeded(1);
  for (let kill = 0; kill < KILLS; kill++) {
    // Telling of every mark is exact, but then most kills land in that system call.
    const every = kill % 2 ? 1 : 200;
    const run = startPreloaded(
      `${BUSY}
      const progress = fs.openSync('progress', 'w');
      afterMark = (number) => {
        if (number % ${every} === 0) fs.writeSync(progress, String(number), 0);
        if (number === 0) console.log('busy');
      };`,
      { env: { LOOPTRACE_DETAIL: DETAILS[kill % 3], LOOPTRACE_BUFFER: `${16 << random(5)}KB` } },
    );
    await run.printed(/busy/);
    await sleep(random(80));
    await run.kill();

    const trace = load(filesOf(run)[0]);
    const last = assertUnbroken(trace);
    const finished = Number(fs.readFileSync(`${run.cwd}/progress`, 'utf8'));
    assert(last >= finished && last <= finished + every, `${last} is not ${finished}`);
    assert.equal(openSpans(trace)[0].type, 'phase');
    fs.rmSync(run.cwd, { recursive: true });
  }
});

test('a file can be read from the moment that it has a name', async () => {
  const run = startPreloaded(`
    const { start } = require('looptrace');
    console.log('busy');
    for (;;) start({ dir: 'traces', bufferSize: '1MB', keep: 2 }).stop();`);
  await run.printed(/busy/);
  for (let reads = 0; reads < 300; reads++) {
    try {
      assert.equal(load(filesOf(run).at(-1)).damage, null);
    } catch (error) {
      assert.equal(error.code, 'ENOENT', error);
    }
  }
  await run.kill();
});

const DEATHS = {
  SIGKILL: ['SIGKILL', "process.kill(process.pid, 'SIGKILL')"],
  SIGTERM: ['SIGTERM', "process.kill(process.pid, 'SIGTERM'); for (;;);"],
  'an abort': ['SIGABRT', 'process.abort()'],
  'a segmentation fault': ['SIGSEGV', "process.kill(process.pid, 'SIGSEGV'); for (;;);"],
  'heap exhaustion': ['SIGABRT', 'for (const all = []; ; ) all.push(new Array(1e5).fill(0))'],
};

for (const [name, [signal, deed]] of Object.entries(DEATHS)) {
  test(`after ${name} the file shows the last mark and the spans that were open`, () => {
    const run = runPreloaded(
      `const { mark } = require('looptrace');
      setImmediate(() => {
        mark('before');
        process.nextTick(function fatal() { mark('last'); ${deed}; });
      });`,
      {
        // Node's handler for WebAssembly traps would swallow a signal that no instruction raised.
        flags: ['--max-old-space-size=16', '--disable-wasm-trap-handler'],
        env: { LOOPTRACE_DETAIL: 'tasks' },
      },
    );
    assert.equal(run.signal, signal);
    const trace = load(filesOf(run)[0]);
    assert.equal(trace.damage, null);
    assert.deepEqual(labelsOf(trace), ['before', 'last']);
    assert.deepEqual(
      openSpans(trace).map(({ name }) => name),
      ['check', 'ticks', 'fatal'],
    );
  });
}

test('recording handles no signal but SIGBUS', { skip: process.platform !== 'linux' }, () => {
  const { stdout } = runPreloaded(
    `const caught = () => /SigCgt:\\s*\\w*(\\w{7})/.exec(require('node:fs').readFileSync('/proc/self/status', 'utf8'))[1];
    const before = caught();
    require('looptrace').start({ dir: 'traces', stall: 1000, detail: 'stacks' });
    console.log(before, caught());`,
    // A bad value keeps the preload out.
    { env: { LOOPTRACE_DETAIL: 'none' } },
  );
  const [before, after] = stdout.split(' ').map((mask) => Number.parseInt(mask, 16));
  assert.equal(after ^ before, 1 << (constants.signals.SIGBUS - 1));
});

for (const size of ['16KB', '1MB']) {
  test(`each read of a busy process's ${size} ring is a consistent snapshot`, async () => {
    const run = startPreloaded(`${BUSY} afterMark = (n) => n === 30000 && console.log('full');`, {
      env: { LOOPTRACE_DETAIL: 'tasks', LOOPTRACE_BUFFER: size },
    });
    await run.printed(/full/);
    try {
      let latest = 0;
      const deadline = performance.now() + 500;
      while (performance.now() < deadline || latest < 40_000) {
        const trace = load(filesOf(run)[0]);
        const last = assertUnbroken(trace);
        assert(performance.now() < deadline + 60_000, 'the file no longer changes');
        assert(last >= latest, `${last} was read after ${latest}`);
        latest = last;
      }
    } finally {
      await run.kill();
    }
  });
}
