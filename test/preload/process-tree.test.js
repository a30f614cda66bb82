'use strict';
// The preload follows workers and children wherever they start. They share one folder, and leave
// nothing in their own folders or on their own streams.

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { describe, test } = require('node:test');
const { load } = require('../..');
const { CLI, REGISTER, node, scratch, startNode, traceFiles } = require('../support/run');
const { bodyOf } = require('../support/twins');

const FAMILY = bodyOf(() => {
  const { fork } = require('node:child_process');
  const { once } = require('node:events');
  const { isMainThread, Worker } = require('node:worker_threads');
  const [role, elsewhere] = process.argv.slice(2);
  const { NODE_OPTIONS } = process.env;
  async function parent() {
    for (const env of [process.env, { NODE_OPTIONS }]) {
      const child = fork(__filename, ['child', elsewhere], { cwd: elsewhere, env, silent: true });
      child.stderr.pipe(process.stdout, { end: false });
      console.log('child', ...(await once(child, 'close')));
    }
    process.chdir(elsewhere);
    console.log('worker', ...(await once(new Worker(__filename), 'exit')));
  }
  if (isMainThread && role === 'parent') parent();
});
const OUTCOME = 'child 0 null\nchild 0 null\nworker 0\n';

/** A folder from which looptrace cannot be found. */
function emptyFolder() {
  const folder = scratch();
  fs.rmSync(path.join(folder, 'node_modules'), { recursive: true });
  return folder;
}

describe('children and workers in another folder', { concurrency: 2 }, () => {
  for (const [way, flags, env, folder] of [
    ['-r', ['-r', 'looptrace/register'], {}, '.looptrace'],
    [
      '--require= and a relative folder',
      ['--require=looptrace/register'],
      { LOOPTRACE_DIR: 'a b' },
      'a b',
    ],
    [
      'NODE_OPTIONS',
      [],
      { NODE_OPTIONS: '--title="a \\" b"  -r "looptrace/register"' },
      '.looptrace',
    ],
    ['an absolute path', ['-r', REGISTER], {}, '.looptrace'],
    ['the command', [CLI], {}, '.looptrace'],
  ]) {
    test(`share the parent's, with ${way}`, async () => {
      const [cwd, elsewhere] = [scratch({ 'app.js': FAMILY }), emptyFolder()];
      const run = await startNode([...flags, 'app.js', 'parent', elsewhere], { cwd, env }).done;
      assert.deepEqual([run.stdout, run.status], [OUTCOME, 0], run.stderr);
      assert.deepEqual(fs.readdirSync(elsewhere), []);
      assert.equal(traceFiles(path.join(cwd, folder)).length, 4);
    });
  }

  for (const [what, flags] of [
    ['the preload cannot record', ['--no-addons', '-r', 'looptrace/register']],
    ["it is node:test's adapter", ['-r', 'looptrace/node-test']],
  ]) {
    test(`run where ${what}`, async () => {
      const cwd = scratch({ 'app.js': FAMILY });
      const run = await startNode([...flags, 'app.js', 'parent', emptyFolder()], { cwd }).done;
      assert.equal(run.status, 0, run.stderr);
      assert.equal(run.stdout, OUTCOME);
    });
  }
});

test('a worker with an `env` of its own starts after `chdir`', () => {
  const cwd = scratch({
    'app.js': `const { threadId, Worker } = require('node:worker_threads');
      if (threadId === 0) process.chdir('/');
      if (threadId === 0) new Worker(__filename, { env: { OWN: '1' } }); else console.log('ran');`,
  });
  assert.equal(node(['-r', 'looptrace/register', 'app.js'], { cwd }).stdout, 'ran\n');
  assert.equal(traceFiles(`${cwd}/.looptrace`).length, 2);
});

test('a child that names a folder of its own records there', () => {
  const cwd = scratch({
    'app.js': `if (!process.send) require('node:child_process').fork(__filename, { env: { LOOPTRACE_DIR: 'own' } });`,
  });
  node(['-r', REGISTER, 'app.js'], { cwd });
  assert.deepEqual(
    ['.looptrace', 'own'].map((name) => traceFiles(`${cwd}/${name}`).length),
    [1, 1],
  );
});

test('the flag that is handed on can be joined into a shell command', () => {
  const cwd = scratch({
    'app.js': `const command = ['"$0"', ...process.execArgv, '-p', 1].join(' ');
      require('node:child_process').spawnSync('sh', ['-c', command, process.execPath], { stdio: 'inherit' });`,
  });
  const { stdout } = node(['-r', 'looptrace/register', 'app.js'], {
    cwd,
    env: { LOOPTRACE_DIR: "it's (a) & b*" },
  });
  assert.equal(stdout, '1\n');
  assert.equal(traceFiles(`${cwd}/it's (a) & b*`).length, 2);
});

test('a program that stays in its folder sees the same environment', () => {
  const args = ['-p', 'JSON.stringify(process.env)'];
  assert.equal(node(['-r', 'looptrace/register', ...args]).stdout, node(args).stdout);
});

describe('node --watch-path=. does not restart', { concurrency: 3 }, () => {
  // A change that the program makes itself shows that the watcher has seen all that came before.
  const APP = `const fs = require('node:fs');
    console.log('started', fs.readFileSync('state', 'utf8'));
    setTimeout(() => fs.readFileSync('state', 'utf8') === 'first' && fs.writeFileSync('state', 'second'), 700);`;
  const WATCH = ['--watch-path=.', '--watch-preserve-output'];
  for (const [way, args, env] of [
    ['by default', [...WATCH, '-r', 'looptrace/register'], {}],
    ['with a folder under it', [...WATCH, '-r', 'looptrace/register'], { LOOPTRACE_DIR: 'traces' }],
    ['through a link', ['--watch-path=../link', WATCH[1], '-r', 'looptrace/register'], {}],
    ['under the command', [CLI, '--', process.execPath, ...WATCH], {}],
  ]) {
    test(way, async () => {
      const cwd = scratch({ 'app.js': APP, state: 'first' });
      if (way === 'through a link') fs.symlinkSync(cwd, `${cwd}/../link`);
      const run = startNode([...args, 'app.js'], { cwd, env: { ...env, TMPDIR: scratch() } });
      await run.printed(/started second|started first[\s\S]*started first/);
      run.child.kill('SIGTERM');
      const { stdout, stderr } = await run.done;
      assert.deepEqual(stdout.match(/started \w+/g), ['started first', 'started second']);
      const files =
        args[0] === CLI ? traceFiles(`${cwd}/.looptrace`) : stderr.match(/(?<=recording to ).*/g);
      assert.equal(files.filter((file) => load(file).info.script.endsWith('app.js')).length, 2);
    });
  }
});

test('git ignores each trace folder that looptrace makes, and no folder of the user', () => {
  const cwd = scratch({ 'app.js': '', 'logs/mine': '' });
  for (const dir of ['traces', 'a/b/c'])
    node(['-r', REGISTER, 'app.js'], { cwd, env: { LOOPTRACE_DIR: dir } });
  for (const dir of ['runs', 'logs']) node([CLI, '--dir', dir, 'app.js'], { cwd });
  node(['-e', "require('looptrace').start({ dir: 'started' })"], { cwd });
  const git = (...args) => execFileSync('git', args, { cwd, encoding: 'utf8', stdio: 'pipe' });
  git('init');
  assert.equal(
    git('ls-files', '--others', '--exclude-standard'),
    'app.js\nlogs/mine\nnode_modules/looptrace\n',
  );
});

test('no argument reaches a trace in place of a script', () => {
  const worker = "new (require('node:worker_threads').Worker)('./app.js', { argv: ['/hunter2'] })";
  for (const args of [['-e', worker], ['-p', '0'], ['-p', ''], ['-']]) {
    const cwd = scratch({ 'app.js': '' });
    node(['-r', REGISTER, ...args, '/hunter2'], { cwd, input: '' });
    const files = traceFiles(`${cwd}/.looptrace`);
    assert.equal(files.length, args[0] === '-e' ? 2 : 1);
    for (const file of files) assert(!fs.readFileSync(file).includes('hunter2'), args[0]);
  }
});
