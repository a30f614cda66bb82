'use strict';
// A Node that the tests have not run on is proved in a throwaway process, once, before any private
// call. One that differs or crashes there is refused in a line, and the program runs.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, test } = require('node:test');
const { addonPath } = require('../../lib/runtime/native');
const { imitating, needsPreloading } = require('../imitations');
const { REGISTER, ROOT, cli, node, scratch, startNode, traceFiles } = require('../support/run');

const NODE = `Node ${process.versions.node}`;
const [MAJOR, MINOR] = process.versions.node.split('.').map(Number);
const GATE = 'runtime/gate.js';
const UNTESTED = [GATE, 'return TESTED.includes(', 'return [].includes('];
const TESTED = [GATE, 'function isTested() {', '$& return true;'];
const COUNTED = [
  'runtime/self-test/main.js',
  'async function main() {',
  "$& fs.appendFileSync(process.env.PROOFS, '.');",
];
const FAMILY = `
  const { isMainThread, Worker } = require('node:worker_threads');
  if (isMainThread && !process.send) {
    new Worker(__filename);
    for (let i = 0; i < 2; i++) require('node:child_process').fork(__filename);
    console.log('ran');
  }`;

/** A project whose copy of looptrace has had `edits`, with a temporary folder of its own. */
function projectWith(...edits) {
  const cwd = scratch({ 'app.js': "console.log('ran')", 'family.js': FAMILY, proofs: '' });
  const copy = path.join(cwd, 'node_modules/looptrace');
  fs.unlinkSync(copy);
  for (const part of ['package.json', 'lib'])
    fs.cpSync(path.join(ROOT, part), path.join(copy, part), { recursive: true });
  for (const [name, from, to] of [COUNTED, ...edits]) {
    const file = path.join(copy, 'lib', name);
    const source = fs.readFileSync(file, 'utf8');
    assert(source.includes(from), `${name} no longer has ${from}`);
    fs.writeFileSync(file, source.replace(from, to));
  }
  const env = {
    LOOPTRACE_ADDON: addonPath,
    LOOPTRACE_DIR: 'traces',
    PROOFS: `${cwd}/proofs`,
    TMPDIR: scratch(),
  };
  const run = (args, extra) => startNode(args, { cwd, env: { ...env, ...extra } }).done;
  return {
    cwd,
    copy,
    run,
    preload: (script = 'app.js', extra) => run(['-r', 'looptrace/register', script], extra),
    proofs: () => fs.readFileSync(env.PROOFS, 'utf8').length,
  };
}

function assertRefused({ status, stdout, stderr }, reason) {
  assert.deepEqual([status, stdout], [0, 'ran\n']);
  assert.match(stderr, /^looptrace: not recording: [^\n]*\n$/);
  assert(stderr.includes(`cannot trace ${NODE}:`), stderr);
  assert.match(stderr, reason);
}

describe('an untested Node', { concurrency: 2 }, () => {
  test('is proved once for processes that start together, and for those that follow', async () => {
    const project = projectWith(UNTESTED);
    const runs = await Promise.all([project.preload(), project.preload(), project.preload()]);
    runs.push(await project.preload());
    for (const { stdout, stderr } of runs) assert.deepEqual([stdout, stderr], ['ran\n', '']);
    assert.equal(traceFiles(`${project.cwd}/traces`).length, 4);
    assert.equal(project.proofs(), 1);

    fs.appendFileSync(`${project.copy}/lib/hooks/ticks.js`, '\n');
    await project.preload();
    assert.equal(project.proofs(), 2, 'a changed looptrace is proved again');
  });

  test('is proved once for a process tree that has no folder to remember it in', async () => {
    const project = projectWith(UNTESTED);
    const { stderr } = await project.preload('family.js', { TMPDIR: `${project.cwd}/app.js` });
    assert.deepEqual([stderr, project.proofs()], ['', 1]);
    assert.equal(traceFiles(`${project.cwd}/traces`).length, 4);
  });

  test('is refused once for a process tree when the self-test crashes', async () => {
    const crash = ['runtime/self-test/main.js', 'native.tryMicrotaskQueue()', 'process.abort()'];
    const project = projectWith(UNTESTED, crash);
    assertRefused(await project.preload('family.js'), /crashed with SIGABRT at V8's microtask/);
    const started = await project.run(['-e', "require('looptrace').start()"]);
    assert.match(started.stderr, /ERR_LOOPTRACE_UNSUPPORTED/);
    assert.equal(project.proofs(), 1);
  });

  test('is tried again a minute after it has failed', async () => {
    const kill = [
      'runtime/self-test/main.js',
      'native.tryMicrotaskQueue()',
      "process.kill(process.pid, 'SIGKILL')",
    ];
    const project = projectWith(UNTESTED, kill);
    fs.writeFileSync(`${project.cwd}/later.js`, `Date.now = () => ${Date.now() + 600_000};`);
    for (const flags of [[], [], ['-r', './later.js']])
      assertRefused(
        await project.run([...flags, '-r', 'looptrace/register', 'app.js']),
        /ended with SIGKILL/,
      );
    assert.equal(project.proofs(), 2);
  });

  test("needs doctor's verdict under Node's permission model", async () => {
    const flags = ['--permission', '--no-warnings', '--allow-addons', '--allow-fs-read=*'];
    const project = projectWith(UNTESTED);
    const args = [
      ...flags,
      `--allow-fs-write=${project.cwd}`,
      '-r',
      'looptrace/register',
      'app.js',
    ];
    assertRefused(await project.run(args), /looptrace doctor/);
    await project.run([`${project.copy}/lib/cli/main.js`, 'doctor']);
    assert.equal((await project.run(args)).stderr, '');
  });

  const INTERNALS = 'hooks/internals.js';
  const lacksLazyScopes = MAJOR * 100 + MINOR < 2615;
  for (const [difference, edit, reason] of [
    [
      'counts its callbacks elsewhere',
      lacksLazyScopes
        ? [INTERNALS, 'element(hookFields, Field.kStackLength)', 'NO_SCOPES']
        : [INTERNALS, "'kLazyScopes' in Field", 'false'],
      /self-test of (callbacks|both drains)/,
    ],
    [
      'keeps its stack limit elsewhere',
      ['runtime/self-test/main.js', 'tryStackLimit(LOAN)', 'tryStackLimit(0)'],
      /stack limit/,
    ],
    [
      'evaluates its modules in another way',
      ['hooks/modules.js', "['evaluate', 'evaluateSync']", '[]'],
      /self-test of the body of a module/,
    ],
    ['exits in another way', ['hooks/endings.js', "['reallyExit']", '[]'], /self-test of an exit/],
    ['runs its ticks elsewhere', ['hooks/ticks.js', 'counting.apply();', ''], /self-test of/],
    [
      'sets its timers elsewhere',
      ['hooks/callbacks.js', 'schedule(timer._onTimeout);', ''],
      /self-test of causes/,
    ],
  ]) {
    test(`is refused if it ${difference}`, async () => {
      assertRefused(await projectWith(UNTESTED, edit).preload(), reason);
    });
  }

  test('gets the same refusal from doctor, with each check', async () => {
    const project = projectWith(['hooks/emitters.js', 'noteMiss(this, type);', ';']);
    const { status, stdout } = await project.run([`${project.copy}/lib/cli/main.js`, 'doctor']);
    assert.equal(status, 1);
    assert.match(stdout, /ok +causes[\s\S]*FAILED +findings.*missed-event[\s\S]*cannot trace Node/);
  });
});

test('a tested Node pays nothing', async () => {
  const project = projectWith(TESTED);
  const { stderr } = await project.preload();
  assert.deepEqual([stderr, project.proofs()], ['', 0]);
});

test('a copy in a folder whose URL has escapes passes the self-test', () => {
  const copy = path.join(scratch(), 'chat app é/node_modules/looptrace');
  for (const part of ['package.json', 'lib'])
    fs.cpSync(path.join(ROOT, part), path.join(copy, part), { recursive: true });
  const env = { LOOPTRACE_ADDON: addonPath, TMPDIR: scratch() };
  const { status, stdout } = node([`${copy}/lib/cli/main.js`, 'doctor'], { env });
  assert.equal(status, 0, stdout);
});

test('this Node passes the self-test', () => {
  const { status, stdout } = cli(['doctor']);
  assert.equal(status, 0, stdout);
  assert(stdout.startsWith(NODE) && stdout.endsWith(`looptrace can trace ${NODE}.\n`), stdout);
});

test('the imitation of V8 15 is refused', needsPreloading, (t) => {
  if (!fs.readFileSync('/proc/self/maps', 'utf8').includes('libnode.so'))
    return t.skip("only a shared V8's functions can be replaced");
  const env = { ...imitating('v8-15'), TMPDIR: scratch() };
  assertRefused(node(['-r', REGISTER, '-p', '"ran"'], { env }), /crashed/);
});
