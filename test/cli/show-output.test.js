'use strict';
// Where `looptrace show` writes: files, pipes and terminals.

const assert = require('node:assert/strict');
const { execFileSync, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const looptrace = require('../..');
const { CLI, cli, node, startNode } = require('../support/run');
const { HOSTILE, HOSTILE_NAMES, busy, traced } = require('../support/samples');

const { file, cwd } = traced(`${busy(3000)}${HOSTILE_NAMES}`);
const FORMATS = ['text', 'jsonl', 'perfetto', 'html'];
const show = (format) => [CLI, 'show', file, '--all', '--limit=all', '--format', format];

test('JSON lines are the text of JSON.stringify for each event, at every detail', () => {
  const source = `${busy(400)}
    process.on('uncaughtException', () => console.log('caught'));
    process.nextTick(() => { throw new Error(); });
    setTimeout(function late() { throw new Error(); }, 1);
    require('looptrace').mark('\\t\\n\\0"'.repeat(400));
    Promise.all([require('node:fs/promises').stat('.')]).then(() => Array(1e6).fill(1).map(String));
    setTimeout(() => process.nextTick(() => process.kill(process.pid, 'SIGKILL')), 300);`;
  for (const [detail, size] of [
    ['drains', '8MB'],
    ['tasks', '16KB'],
    ['stacks', '8MB'],
  ]) {
    const env = { LOOPTRACE_CONSOLE: '1', LOOPTRACE_BUFFER: size };
    const { file, folder } = traced(source, { detail, env });
    const trace = looptrace.load(file);
    const linesOf = (...args) =>
      cli(['show', ...args, '--format=jsonl'])
        .stdout.split('\n')
        .slice(0, -1);
    const textOf = (events, extra) =>
      Array.from(events, (event) => JSON.stringify({ ...event, ...extra }));
    assert.deepEqual(linesOf(file), textOf(trace.events()));
    assert.deepEqual(
      linesOf(folder, '--last=290ms'),
      textOf(trace.slice({ last: 290 }).events(), { pid: trace.info.pid, threadId: 0 }),
    );
  }
});

test('JSON lines hold nothing that a terminal would act on', () => {
  const lines = node(show('jsonl')).stdout.trimEnd().split('\n');
  assert.ok(lines.some((line) => JSON.parse(line).name === HOSTILE));
  assert.doesNotMatch(lines.join(''), /[\p{Cc}\u2028]/u);
});

test('a reader that leaves early ends every format quietly', () => {
  for (const format of FORMATS) {
    const script = '{ "$@"; echo "status $?" >&2; } | head -c 10';
    const args = ['-c', script, 'sh', process.execPath, ...show(format)];
    const { stdout, stderr } = spawnSync('sh', args);
    assert.equal(stdout.length, 10);
    assert.equal(String(stderr), 'status 0\n', format);
  }
});

test('a slow reader gets everything, even through a pipe that does not block', async () => {
  const { child, done } = startNode([
    '-e',
    'process.stdout; require(process.argv[1])',
    ...show('perfetto'),
  ]);
  child.stdout.once('data', () => {
    child.stdout.pause();
    setTimeout(() => child.stdout.resume(), 100);
  });
  assert.equal((await done).stdout, node(show('perfetto')).stdout);
});

test("-o writes a private file, in the format that the file's name suggests", () => {
  const starts = { txt: 'main', jsonl: '{"type"', json: '{"display', html: '<!doctype' };
  for (const [extension, start] of Object.entries(starts)) {
    const output = path.join(cwd, `out.${extension}`);
    assert.equal(cli(['show', file, '--iteration=0', '-o', output]).stdout, '');
    assert.ok(fs.readFileSync(output, 'utf8').startsWith(start), extension);
    assert.equal(fs.statSync(output).mode & 0o077, 0);
  }
});

test('-o refuses to overwrite the trace, and names a file that it cannot write', () => {
  const link = path.join(cwd, 'link');
  fs.symlinkSync(file, link);
  const before = fs.readFileSync(file);
  const refusal = cli(['show', file, '-o', link]);
  assert.match(refusal.stderr, /is the trace itself/);
  assert.ok(before.equals(fs.readFileSync(file)));
  const failure = cli(['show', file, '-o', 'missing/out.json']);
  assert.match(failure.stderr, /^looptrace: cannot write missing\/out\.json: /);
  assert.deepEqual([refusal.status, failure.status], [2, 2]);
});

const onLinux = { skip: process.platform !== 'linux' && "needs util-linux's script" };

test('a slow command shows progress on a terminal, and clears it', onLinux, () => {
  // The trace arrives through a pipe, once the progress line has been seen.
  const [pipe, screen] = ['pipe', 'screen'].map((name) => path.join(cwd, name));
  execFileSync('mkfifo', [pipe]);
  const command = `(until grep -q reading "$SCREEN"; do sleep 0.1; done; cat "$FILE") > "$PIPE" &
    "$NODE" "$CLI" summary "$PIPE"`;
  const env = { ...process.env, NO_COLOR: '1', SHELL: '/bin/sh', NODE: process.execPath, CLI };
  Object.assign(env, { SCREEN: screen, FILE: file, PIPE: pipe });
  const options = { env, encoding: 'utf8', timeout: 60_000 };
  const output = execFileSync('script', ['-qefc', command, screen], options);
  assert.match(output, /^(\rreading… \([1-9]\d* s\) +\r)+\r +\r[\d,.]+ m?s: 3,00\d iterations/);
});

test('there is no progress line without a terminal', () => {
  const script = '(sleep 1.3; cat "$1") | "$2" "$3" summary /dev/stdin';
  const { stdout, stderr } = spawnSync('sh', ['-c', script, 'sh', file, process.execPath, CLI]);
  assert.match(String(stdout), /3,00\d iterations/);
  assert.equal(String(stderr), '');
});
