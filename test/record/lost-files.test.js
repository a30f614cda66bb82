'use strict';
// Whatever happens to a ring's file or its disk, the process goes on, and hears of it once.

const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const { test } = require('node:test');
const { load } = require('../..');
const { filesOf, labelsOf, runPreloaded } = require('../formats/fixtures');
const { imitating, needsPreloading } = require('../imitations');
const { runSource, scratch, startNode } = require('../support/run');

const LOST = /^looptrace: stopped recording to \S+\.looptrace: .*\n$/;
const FLOOD = "for (let i = 0; i < 2e5; i++) require('looptrace').mark('flood');";

for (const [name, deed] of Object.entries({
  'truncated to nothing': 'fs.truncateSync(path)',
  'cut in half': 'fs.truncateSync(path, 100_000)',
  'written over': 'fs.writeFileSync(path, Buffer.alloc(fs.statSync(path).size, 0xfe))',
})) {
  test(`a live ring that is ${name} is given up, and left as it is`, () => {
    const { status, stdout, stderr } = runSource(`
      const fs = require('node:fs');
      const { mark, start } = require('looptrace');
      const recorder = start({ dir: 'traces', bufferSize: '256KB', detail: 'tasks', stall: '1h' });
      const { path } = recorder;
      ${deed};
      const size = fs.statSync(path).size;
      recorder.snapshot().format();
      ${FLOOD}
      setImmediate(() => {
        mark('last');
        const marks = [...recorder.stop().marks()];
        console.log(marks.at(-1).label, fs.statSync(path).size === size);
      });`);
    assert.deepEqual([status, stdout], [0, 'last true\n'], stderr);
    assert.match(stderr, LOST);
  });
}

test("the watchdog's thread survives a truncated ring too", async () => {
  // The main thread writes nothing while it waits for its input.
  const cwd = scratch({
    'app.js': `const { path } = require('looptrace').start({ dir: 'traces', stall: '1h' });
      require('node:fs').truncateSync(path);
      require('node:fs').readFileSync(0);`,
  });
  const run = startNode(['app.js'], { cwd });
  await run.printed(LOST, 'stderr');
  run.child.stdin.end();
  assert.equal((await run.done).status, 0);
});

for (const [state, then] of [
  ['has', ''],
  ['had', ".removeAllListeners('SIGBUS')"],
]) {
  test(`a program that ${state} a listener for SIGBUS survives it as well`, () => {
    const { status, stdout, stderr } = runSource(`
      const { path } = require('looptrace').start({ dir: 'traces' });
      process.on('SIGBUS', () => console.log('heard'))${then};
      require('node:fs').truncateSync(path);
      ${FLOOD}
      if (process.listenerCount('SIGBUS')) process.kill(process.pid, 'SIGBUS');
      setImmediate(() => {});`);
    assert.deepEqual([status, stdout], [0, then ? '' : 'heard\n']);
    assert.match(stderr, LOST);
  });
}

test('a SIGBUS that is not about a ring still ends the process', () => {
  assert.equal(runPreloaded("process.kill(process.pid, 'SIGBUS'); for (;;);").signal, 'SIGBUS');
});

test('a file system that cannot reserve space is recorded to', needsPreloading, () => {
  const run = runPreloaded("require('looptrace').mark('here')", { env: imitating('no-fallocate') });
  assert.equal(run.stderr, '');
  assert.deepEqual(labelsOf(load(filesOf(run)[0])), ['here']);
});

test('a disk that fills up under a ring ends only the recording', needsPreloading, (t) => {
  // With nothing reserved, a small tmpfs fills up as a copy-on-write disk does.
  const script = `mkdir traces && mount -t tmpfs -o size=256k none traces || exit 99
    LOOPTRACE_DIR=traces "$0" -r looptrace/register app.js`;
  const { status, stdout, stderr, error } = spawnSync(
    'unshare',
    ['--map-root-user', '--mount', 'sh', '-c', script, process.execPath],
    {
      cwd: scratch({ 'app.js': `${FLOOD} console.log('ran');` }),
      env: { PATH: process.env.PATH, ...imitating('no-fallocate') },
      encoding: 'utf8',
    },
  );
  if (error || status === 99 || stderr.startsWith('unshare:'))
    return t.skip('cannot mount a tmpfs');
  assert.deepEqual([status, stdout], [0, 'ran\n'], stderr);
  assert.match(stderr, LOST);
});
