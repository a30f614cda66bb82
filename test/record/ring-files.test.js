'use strict';
// Ring files are private, never replace another, and are bounded in number. A preload that cannot
// make one says so once and lets the program run.

const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { load } = require('../..');
const { filesOf, labelsOf, runPreloaded, startPreloaded } = require('../formats/fixtures');
const { REGISTER, evaluate, node, runSource, scratch, traceFiles } = require('../support/run');

const SMALL = { LOOPTRACE_DIR: 'traces', LOOPTRACE_BUFFER: '16KB' };
const MARKS = `require('looptrace').mark(process.argv[2]);
  if (process.argv[2].startsWith('crash')) process.kill(process.pid, 'SIGKILL');
  if (process.argv[2] === 'throw') throw new Error();
  if (process.argv[2] === 'caught') process.on('uncaughtException', () => process.exit(1)).missing();
  if (process.argv[2] === 'exit') process.exit(1);`;
const WORKERS = `
  const { Worker } = require('node:worker_threads');
  const { once } = require('node:events');
  require('node:fs').writeFileSync('empty.js', '');
  (async () => {
    for (let i = 0; i < 6; i++) await once(new Worker('./empty.js'), 'exit');
    console.log('ran');
  })();`;

const labelsIn = (cwd) => filesOf({ cwd }).flatMap((file) => labelsOf(load(file)));

function runEach(cwd, labels, keep) {
  const env = { ...SMALL, LOOPTRACE_KEEP: keep };
  for (const label of labels) node(['-r', REGISTER, 'marks.js', label], { cwd, env });
}

test('by default the preload records to .looptrace, privately, and prints the path', () => {
  const { cwd, stderr } = runSource('', { flags: ['-r', 'looptrace/register'] });
  const [file] = traceFiles(`${cwd}/.looptrace`);
  assert.equal(stderr, `looptrace: recording to ${file}\n`);
  assert.equal(fs.statSync(file).mode & 0o777, 0o600);
  assert.equal(fs.statSync(path.dirname(file)).mode & 0o777, 0o700);
  assert.equal(fs.readFileSync(`${cwd}/.looptrace/.gitignore`, 'utf8'), '*\n');
  assert.equal(load(file).detail, 'drains');
});

test('space is reserved while recording, and what was not used is given back', () => {
  const [during, after] = evaluate(`
    const recorder = require('looptrace').start({ dir: 'a/b/c' });
    const room = () => require('node:fs').statSync(recorder.path).blocks * 512;
    console.log(JSON.stringify([room(), (recorder.stop(), room())]));`);
  assert(during >= 8 * 2 ** 20 && after < 2 ** 17, `${during}, then ${after}`);
});

test('runs with the same pid in the same millisecond overwrite nothing', () => {
  const cwd = scratch({
    'app.js': `
      Object.defineProperty(process, 'pid', { value: 1 });
      Date.prototype.toISOString = () => '2026-01-01T00:00:00.000Z';
      require('looptrace/register');
      ${MARKS}`,
  });
  for (const label of ['a', 'crash', 'b']) node(['app.js', label], { cwd, env: SMALL });
  assert.deepEqual(labelsIn(cwd).sort(), ['a', 'b', 'crash']);
  for (const file of filesOf({ cwd })) assert.match(file, /20260101T000000\.000Z-p1-t0/);
});

test('a crash loop leaves the latest files and no more', () => {
  const cwd = scratch({ 'marks.js': MARKS });
  runEach(cwd, ['crash 1', 'crash 2', 'crash 3', 'crash 4', 'crash 5'], '2');
  assert.deepEqual(labelsIn(cwd), ['crash 3', 'crash 4', 'crash 5']);
});

test('the default allowance is 16 files of ended runs', () => {
  const run = runSource(
    `for (let i = 0; i < 40; i++) require('looptrace').start({ dir: 'traces' }).stop();`,
  );
  assert.equal(filesOf(run).length, 17);
});

test('a crash outlasts the healthy runs and the workers that follow it', () => {
  const cwd = scratch({ 'marks.js': MARKS, 'workers.js': WORKERS });
  runEach(cwd, ['crash', 'a', 'b', 'c'], '2');
  node(['-r', REGISTER, 'workers.js'], { cwd, env: { ...SMALL, LOOPTRACE_KEEP: '2' } });
  assert.deepEqual(labelsIn(cwd), ['crash', 'c']);
  assert.deepEqual(
    filesOf({ cwd }).map((file) => load(file).info.threadId),
    [0, 0, 0, 4, 5, 6],
  );
});

test('`process.exit` is an orderly end, whose file shrinks and pushes out no crash', () => {
  const cwd = scratch({ 'marks.js': MARKS });
  const env = { LOOPTRACE_DIR: 'traces', LOOPTRACE_KEEP: '2' };
  for (const label of ['throw', 'caught', 'exit', 'exit', 'exit'])
    node(['-r', REGISTER, 'marks.js', label], { cwd, env });
  assert.deepEqual(labelsIn(cwd), ['throw', 'caught', 'exit', 'exit']);
  for (const file of filesOf({ cwd })) {
    assert(fs.statSync(file).size < 2 ** 17, file);
    assert.equal(load(file).damage, null);
  }
});

test('a running process keeps its file, which then counts from its end', async () => {
  const cwd = scratch({
    'marks.js': MARKS,
    'app.js': `require('looptrace').mark('server'); console.log('up'); setInterval(() => {}, 20);`,
  });
  const server = startPreloaded('', { cwd, env: { ...SMALL, LOOPTRACE_STALL: '80' } });
  await server.printed(/up/);
  runEach(cwd, ['a', 'crash'], '0');
  assert.deepEqual(labelsIn(cwd), ['server', 'crash']);

  const [file] = filesOf({ cwd });
  const deadline = Date.now() + 60_000;
  const now = Date.now() - load(file).info.timeOrigin;
  while (
    load(file)
      .slice({ from: now + 50 })
      .events()
      .next().done
  )
    assert(Date.now() < deadline);
  await server.kill();
  runEach(cwd, ['c'], '1');
  assert.deepEqual(labelsIn(cwd), ['server', 'c']);
});

test("only looptrace's own rings are removed", () => {
  const named = (second) => `traces/20000101T00000${second}.000Z-p1-t0.looptrace`;
  const cwd = scratch({
    'marks.js': MARKS,
    'traces/notes.txt': 'mine',
    [named(1)]: 'mine',
    [named(2)]: '',
    [`${named(3)}/inside`]: 'mine',
  });
  runEach(cwd, ['a'], '0');
  const ring = filesOf({ cwd }).at(-1);
  fs.copyFileSync(ring, `${cwd}/traces/incident.looptrace`);
  fs.symlinkSync('incident.looptrace', `${cwd}/${named(4)}`);
  node(['-e', `require('looptrace').start().stop().save('${named(5)}')`], { cwd });
  const list = () => fs.readdirSync(`${cwd}/traces`).sort();
  const others = list().filter((name) => name !== path.basename(ring));
  fs.writeFileSync(`${cwd}/${named(6)}.draft`, '');

  runEach(cwd, ['b'], '0');
  const added = list().filter((name) => !others.includes(name));
  assert.deepEqual(
    added.map((name) => labelsOf(load(`${cwd}/traces/${name}`))),
    [['b']],
  );
  assert.equal(list().length, others.length + 1);
});

test('saving over a ring that is in use is refused', () => {
  const { stderr } = runSource(`
    const recorder = require('looptrace').start({ dir: 'traces' });
    recorder.snapshot().save(recorder.path);`);
  assert.match(stderr, /cannot save to .*: a recorder is writing to it/);
});

function assertRunsWithComplaint({ status, stdout, stderr }, reason) {
  assert.match(stderr, /^looptrace: not recording: [^\n]*\n$/);
  assert.match(stderr, reason);
  assert.deepEqual([status, stdout], [0, 'ran\n']);
}

const OBSTACLES = [
  [{ LOOPTRACE_DIR: 'app.js/traces' }, /app\.js\/traces.*not a directory/],
  [{ LOOPTRACE_DIR: '/proc/self/traces' }, /cannot keep a trace in \/proc\/self\/traces/],
  [{ LOOPTRACE_BUFFER: 'lots' }, /LOOPTRACE_BUFFER must be .*'lots'/],
];

for (const [env, reason] of OBSTACLES) {
  test(`with ${JSON.stringify(env)} the preload says why once, and the program runs`, () => {
    assertRunsWithComplaint(runPreloaded(WORKERS, { env }), reason);
  });
}

test('without its addon the preload says why once, and the program runs', () => {
  assertRunsWithComplaint(
    runPreloaded(WORKERS, { flags: ['--no-addons'] }),
    /cannot load its addon/,
  );
});

/** Runs WORKERS under the preload, after a line of shell. */
function runAfter(line, shell = []) {
  const cwd = scratch({ 'app.js': WORKERS });
  const script = `${line} && LOOPTRACE_DIR=traces "$0" -r looptrace/register app.js && ls traces >list`;
  const [command, ...args] = [...shell, 'sh', '-c', script, process.execPath];
  const run = spawnSync(command, args, { cwd, encoding: 'utf8' });
  return { ...run, files: () => fs.readFileSync(`${cwd}/list`, 'utf8').split('\n').slice(0, -1) };
}

test('a limit on file size is an error at start', () => {
  const run = runAfter('ulimit -f 100');
  assertRunsWithComplaint(run, /file too large/);
  assert.deepEqual(run.files(), []);
});

const PRIVATE_MOUNTS = ['unshare', '--map-root-user', '--mount'];
const canMount =
  runAfter('mkdir traces && mount -t tmpfs none traces && exit', PRIVATE_MOUNTS).status === 0;

for (const [size, files] of [
  ['1m', 0],
  ['9m', 1],
]) {
  test(`a disk with room for ${files} rings is one complaint and no crash`, {
    skip: !canMount && 'cannot mount a tmpfs',
  }, () => {
    const run = runAfter(
      `mkdir traces && mount -t tmpfs -o size=${size} none traces`,
      PRIVATE_MOUNTS,
    );
    assertRunsWithComplaint(run, /no space left on device/);
    assert.equal(run.files().length, files);
  });
}
