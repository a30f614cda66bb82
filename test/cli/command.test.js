'use strict';
// The command leaves the traced program its streams, status and signals, and says what is wrong in
// one line.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { load } = require('../..');
const { version } = require('../../package.json');
const { CLI, cli, scratch, startNode, traceFiles } = require('../support/run');

const ORDER = `console.log('start');
Promise.resolve().then(() => console.log('then'));
process.nextTick(function flush() { console.log('tick'); });`;

const run = (source, args = ['app.js'], options = {}) =>
  cli(args, { cwd: scratch({ 'app.js': source }), ...options });

test('console lines appear where they ran, and a CommonJS entry keeps its order', () => {
  const { stdout, stderr, cwd } = run(ORDER);
  assert.equal(stdout, 'start\ntick\nthen\n');
  const timeline = stderr
    .replace(/,? +took .*|\n +garbage collection.*/g, '')
    .replace(/ticks \(\d\)/, 'ticks');
  const [file] = traceFiles(path.join(cwd, '.looptrace'));
  assert.equal(
    timeline,
    `
main
  script  app.js
    > start
  ticks
    > tick                    flush, queued at app.js:3
  microtasks (1)
    > then                    queued at app.js:2
ended: the loop ran out of work

trace: ${path.relative(cwd, file)}
`,
  );
  assert.equal(fs.readFileSync(path.join(cwd, '.looptrace/.gitignore'), 'utf8'), '*\n');
});

test('the program keeps its arguments, stdin and exit code', () => {
  const source = `console.log(process.argv.slice(2).join(), require('node:fs').readFileSync(0, 'utf8'));
    process.exitCode = 7;`;
  const { stdout, status } = run(source, ['run', '--detail=TASKS', 'app.js', '--help', '--', 'x'], {
    input: 'in',
  });
  assert.deepEqual([stdout, status], ['--help,--,x in\n', 7]);
});

test('a crash keeps its report and its status', () => {
  const { stderr, status } = run("setTimeout(function explode() { throw new Error('boom'); });");
  assert.equal(status, 1);
  assert.match(stderr, /Error: boom[\s\S]*Timeout {2}explode .*threw/);
});

for (const signal of ['SIGINT', 'SIGTERM']) {
  test(`${signal} on a starved program still gives a timeline`, async () => {
    const source = `console.log('ready'); setTimeout(function starved() {}, 1);
      process.nextTick(function spin() { process.nextTick(spin); });`;
    const { child, done, printed } = startNode([CLI, '--stall', '50ms', 'app.js'], {
      cwd: scratch({ 'app.js': source }),
      detached: true,
    });
    await printed(/stalled/, 'stderr');
    child.kill(signal);
    const result = await done;
    assert.equal(result.signal, signal);
    assert.match(
      result.stderr,
      /! [\d,]+ ticks \(spin, app\.js:2\) had held the loop .* timer starved .* had still not run/,
    );
  });
}

test('each Node process under a command gets a timeline', () => {
  const cwd = scratch({ 'a.js': "console.log('one')", 'b.mjs': "console.log('two')" });
  const { stderr, status } = cli(
    ['--', 'sh', '-c', '"$0" a.js; "$0" b.mjs; exit 4', process.execPath],
    { cwd },
  );
  assert.equal(status, 4);
  assert.match(
    stderr,
    /== a\.js, pid \d+\n[\s\S]*> one[\s\S]*== b\.mjs, pid \d+\n[\s\S]*> two[\s\S]*traces: \.looptrace\/run-/,
  );
});

test('show and why read what run left', () => {
  const { cwd } = run(ORDER);
  const [file] = traceFiles(path.join(cwd, '.looptrace'));
  assert.equal(cli(['show', file]).stdout, `${load(file).format()}\n`);
  const lines = cli(['show', file, '--format', 'jsonl']).stdout.trimEnd().split('\n');
  assert.deepEqual(
    lines.map((line) => JSON.parse(line)),
    [...load(file).events()],
  );
  assert.match(
    cli(['why', '.looptrace', 'then', 'tick'], { cwd }).stdout,
    /^"tick" ran before "then", and that order is guaranteed/,
  );
  assert.match(
    cli(['why', file, 'tock', 'then']).stderr,
    /no mark is labelled "tock"; the nearest are "tick"/,
  );
});

test('empty phases are folded only when shown', () => {
  const phases = /pending\n +idle\n +prepare\n +poll/;
  assert.doesNotMatch(run('setImmediate(() => {})').stderr, phases);
  assert.match(run('setImmediate(() => {})', ['--all', 'app.js']).stderr, phases);
});

test('a long timeline loses its middle unless asked not to', () => {
  const source =
    'let n = 0; (function next() { console.log("line", n); if (++n < 1000) setImmediate(next); })();';
  const { stderr } = run(source);
  assert.match(
    stderr,
    /> line 0\n[\s\S]*… \d+ iterations \(.*\) left out, .* but for their marks:[\s\S]*… \d+ marks left out[\s\S]*> line 999\n/,
  );
  assert.ok(Math.abs(stderr.split('\n').length - 300) < 15);
  assert.equal(run(source, ['--limit', 'all', 'app.js']).stderr.match(/> line/g).length, 1000);
});

test("colour is for terminals, and the user's text never steers one", () => {
  const ESC = '\x1b';
  const source = "require('looptrace').mark('\\x1b[2J\\u009bone\\ntwo\\u202e')";
  const plain = run(source).stderr;
  assert.ok(plain.includes('> \\x1b[2J\\x9bone\\ntwo\\u202e'), plain);
  assert.ok(!plain.includes(ESC));
  assert.ok(
    run(source, undefined, { env: { FORCE_COLOR: '1' } }).stderr.includes(`${ESC}[32m> \\x1b`),
  );
});

test('--no-console keeps log lines out of the file', () => {
  const { cwd } = run("console.log('hunter2')", ['--no-console', 'app.js']);
  const [file] = traceFiles(path.join(cwd, '.looptrace'));
  assert.ok(!fs.readFileSync(file).includes('hunter2'));
});

test('only the latest runs stay', () => {
  const cwd = scratch({ 'app.js': '' });
  for (let i = 0; i < 4; i++) cli(['--keep', '1', 'app.js'], { cwd });
  assert.equal(traceFiles(path.join(cwd, '.looptrace')).length, 2);
});

test('help and the version go to stdout', () => {
  assert.equal(cli(['--version']).stdout, `${version}\n`);
  for (const args of [['--help'], ['-h'], ['show', '--help']]) {
    const { stdout, status } = cli(args);
    assert.match(stdout, /looptrace why FILE A B/);
    assert.equal(status, 0);
  }
});

test('bad input gets one line that names it', () => {
  const cwd = scratch({
    'app.js': 'console.log("ran")',
    'notes.txt': 'not a trace',
    'empty/.keep': '',
  });
  const mistakes = [
    [[], /no script to run/],
    [['missing.js'], /cannot find the script missing\.js/],
    [['--detial', 'tasks', 'app.js'], /unknown option --detial/],
    [['--detail', 'all', 'app.js'], /--detail must be one of drains, tasks, stacks, not 'all'/],
    [['--watch', '-e', '1'], /--watch needs a script/],
    [['--buffer'], /--buffer needs a value/],
    [['--', 'no-such-program'], /cannot run no-such-program: no such command/],
    [['--', './app.js/inside'], /cannot run \.\/app\.js\/inside: .*ENOTDIR/],
    [['show'], /usage: looptrace show FILE/],
    [['show', 'notes.txt'], /notes\.txt is not a looptrace file/],
    [['show', 'missing'], /cannot read missing: no such file/],
    [['show', 'empty'], /empty holds no trace files/],
    [['show', 'notes.txt', '--format', 'xml'], /--format must be one of text, jsonl/],
    [['why', 'notes.txt', 'a'], /usage: looptrace why FILE A B/],
  ];
  for (const [args, message] of mistakes) {
    const { stdout, stderr, status } = cli(args, { cwd, stdio: ['ignore', 'pipe', 'pipe'] });
    assert.match(stderr, /^looptrace: [^\n]+\n$/);
    assert.match(stderr, message);
    assert.deepEqual([stdout, status > 0], ['', true]);
  }
});
