'use strict';
// The command stands between a program and its caller unseen: descriptors and signals reach the
// program as they would without it, and nothing of looptrace's is written to a traced process.

const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const { once } = require('node:events');
const fs = require('node:fs');
const { describe, test } = require('node:test');
const { CLI, cli, node, scratch, startNode } = require('../support/run');

test("a child's stall and complaint are printed by the command, and not on the child's streams", () => {
  const cwd = scratch({
    'child.js':
      'setImmediate(function spin() { for (const end = Date.now() + 600; Date.now() < end; ); });',
    'app.js': `for (const flags of [[], ['--no-addons'], ['--no-addons']]) {
      const { stdout, stderr } = require('node:child_process').spawnSync(process.execPath, [...flags, 'child.js']);
      console.log(stdout.length + stderr.length);
    }`,
  });
  const { stdout, stderr } = cli(['--stall', '100ms', 'app.js'], { cwd });
  assert.equal(stdout, '0\n0\n0\n');
  assert.match(stderr, /^looptrace: the loop has stalled .* phase check.*\n {4}at spin /m);
  assert.equal(stderr.match(/^looptrace: not recording: .*addon/gm).length, 1);
});

test('descriptors above 2 are passed on, and no others', {
  skip: process.platform !== 'linux',
}, () => {
  const cwd = scratch({ input: 'in\n' });
  const program = `sh -c 'ls /proc/$$/fd; cat <&5; echo out >&3; echo piped >&9; echo twice >&8'`;
  const run = (prefix) =>
    spawnSync('sh', ['-c', `${prefix} ${program} 3>output 5<input 8>&1 9>&1 | cat; cat output`], {
      cwd,
      encoding: 'utf8',
    }).stdout;
  assert.equal(run(`"${process.execPath}" "${CLI}" --`), run(''));
  assert.match(run(''), /in\npiped\ntwice\nout\n$/);
});

test('a pipe that the program closes is closed', async () => {
  const cwd = scratch({ 'app.js': "require('node:fs').closeSync(3); process.stdin.resume();" });
  const run = startNode([CLI, 'app.js'], { cwd, stdio: ['pipe', 'pipe', 'pipe', 'pipe'] });
  await once(run.child.stdio[3].resume(), 'end');
  run.child.stdin.end();
  assert.equal((await run.done).status, 0);
});

for (const serialization of ['json', 'advanced']) {
  test(`the IPC channel is passed on, with ${serialization} messages`, async () => {
    const cwd = scratch({
      'app.js': "process.on('message', (message) => process.send([message]));",
    });
    const run = startNode([CLI, 'app.js'], {
      cwd,
      serialization,
      stdio: ['pipe', 'pipe', 'pipe', 'ipc'],
    });
    const message = serialization === 'json' ? { early: true } : new Set([1n]);
    run.child.send(message);
    assert.deepEqual((await once(run.child, 'message'))[0], [message]);
    run.child.disconnect();
    assert.deepEqual(await once(run.child, 'exit'), [0, null]);
  });
}

describe('a signal arrives once', { concurrency: 2 }, () => {
  for (const signal of ['SIGINT', 'SIGTERM', 'SIGQUIT', 'SIGUSR2']) {
    test(`${signal}, to the command and to its group`, async () => {
      // SIGHUP goes the same way after each, so any second delivery has come by then.
      const cwd = scratch({
        'app.js': `let count = 0, round = 0;
          process.on('${signal}', () => console.log('got', ++count));
          process.on('SIGHUP', () => setImmediate(() => console.log('round', ++round)));
          process.stdin.resume();
          console.log('ready');`,
      });
      const run = startNode([CLI, 'app.js'], { cwd, detached: true });
      const { pid } = run.child;
      await run.printed(/ready/);
      for (const [index, target] of [pid, -pid, -pid, pid].entries()) {
        process.kill(target, signal);
        await run.printed(new RegExp(`got ${index + 1}`));
        process.kill(pid, 'SIGHUP');
        await run.printed(new RegExp(`round ${index + 1}`));
      }
      run.child.stdin.end();
      assert.equal((await run.done).stdout.match(/got/g).length, 4);
    });
  }
});

test("a signal to the command's group reaches a program that has made a group of its own", {
  skip: process.platform !== 'linux',
}, async () => {
  const cwd = scratch({ 'app.js': "console.log('ready'); process.stdin.resume();" });
  const run = startNode([CLI, '--', 'setsid', process.execPath, 'app.js'], { cwd, detached: true });
  await run.printed(/ready/);
  process.kill(-run.child.pid, 'SIGTERM');
  assert.equal((await run.done).signal, 'SIGTERM');
});

test('where pipes cannot be told apart, as on macOS, the command still runs', () => {
  const cwd = scratch({
    'app.js': "require('node:fs').writeSync(3, 'passed')",
    // The addon is loaded first, since it is chosen by platform.
    'mac.js':
      "require('looptrace'); Object.defineProperty(process, 'platform', { value: 'darwin' });",
  });
  const { status, output } = node(['-r', './mac.js', CLI, 'app.js'], {
    cwd,
    stdio: Array(4).fill('pipe'),
  });
  assert.deepEqual([status, output[3]], [0, 'passed']);
});

test('the command leaves no temporary file', () => {
  const TMPDIR = scratch();
  cli(['app.js'], { cwd: scratch({ 'app.js': '' }), env: { TMPDIR } });
  assert.deepEqual(
    fs.readdirSync(TMPDIR).filter((name) => name.endsWith('.notices')),
    [],
  );
});
