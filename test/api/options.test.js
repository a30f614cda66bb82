'use strict';
// Options work as people type them, and a bad one is a one-line error that names it.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const looptrace = require('../..');
const { REGISTER, runSource, scratch, traceFiles } = require('../support/run');

const MAILBOX = 1024;
const HEADER = 16 * 1024;
const MIB = 1024 * 1024;

test('a bad option is refused by name, and nothing starts', () => {
  const refusals = [
    [{ detial: 'tasks' }, /unknown option 'detial'; the options are detail,/],
    [{ detail: 'everything' }, /detail must be one of drains, tasks, stacks, not 'everything'/],
    [{ detail: 2 }, /detail must be/],
    [{ bufferSize: 'big' }, /bufferSize must be a size .* not 'big'/],
    [{ bufferSize: -1 }, /bufferSize/],
    [{ bufferSize: Number.NaN }, /bufferSize/],
    [{ bufferSize: '3 GB' }, /bufferSize must be a size from 16 KiB to 2 GiB/],
    [{ bufferSize: '8 constructor' }, /bufferSize/],
    [{ dir: 7 }, /dir must be the path of a folder/],
    [{ dir: '' }, /dir/],
    [{ stall: 'soon' }, /stall must be a time/],
    [{ stall: true }, /stall/],
    [{ keep: 1.5 }, /keep must be a whole number/],
    [{ console: 'yes' }, /console must be true or false/],
    ['tasks', /options must be an object, not 'tasks'/],
    [null, /options must be an object/],
  ];
  for (const [options, message] of refusals) {
    assert.throws(
      () => looptrace.start(options),
      (error) =>
        error instanceof TypeError && message.test(error.message) && !/\n/.test(error.message),
    );
  }
  assert.equal(looptrace.where(), null);
});

test('the other calls check their arguments too', async () => {
  const trace = looptrace.start().stop();
  assert.throws(() => trace.format({ colour: true }), /unknown option 'colour'/);
  assert.throws(() => trace.why(1, 'b'), /a label must be a string/);
  assert.throws(() => looptrace.diff(trace, 'other.looptrace'), /expected a trace/);
  await assert.rejects(looptrace.record('fn'), /record needs a function/);
  await assert.rejects(
    looptrace.record(() => {}, { timeout: 'never' }),
    /timeout must be a time/,
  );
  await assert.rejects(
    looptrace.record(() => {}, { signal: {} }),
    /signal must be an AbortSignal/,
  );
});

test('sizes are read as they are typed', () => {
  const sizes = {
    '2MB': 2 * MIB,
    '2 MiB': 2 * MIB,
    '2m': 2 * MIB,
    ' 512 kb ': MIB / 2,
    '1.5M': 1.5 * MIB,
    '1,048,576': MIB,
  };
  for (const [bufferSize, bytes] of Object.entries(sizes)) {
    const recorder = looptrace.start({ bufferSize, dir: scratch() });
    const { size } = fs.statSync(recorder.path);
    recorder.stop();
    assert.equal(size, HEADER + bytes + bytes / 16 + MAILBOX, bufferSize);
  }
});

test('the variables configure the preload, and never start', () => {
  const env = {
    LOOPTRACE_DETAIL: ' TASKS ',
    LOOPTRACE_CONSOLE: 'Yes',
    LOOPTRACE_STALL: 'off',
    LOOPTRACE_BUFFER: '',
  };
  const source = "console.log(require('looptrace').start().stop().detail)";
  const { stdout, cwd } = runSource(source, { flags: ['-r', REGISTER], env });
  const trace = looptrace.load(traceFiles(path.join(cwd, '.looptrace'))[0]);
  assert.equal(stdout, 'drains\n');
  assert.equal(trace.detail, 'tasks');
  assert.deepEqual(
    [...trace.marks()].map(({ label }) => label),
    ['drains'],
  );
});

test('a bad variable is named, and the program runs', () => {
  const run = runSource('console.log("ran")', {
    flags: ['-r', REGISTER],
    env: { LOOPTRACE_BUFFER: 'lots' },
  });
  assert.equal(run.stdout, 'ran\n');
  assert.match(
    run.stderr,
    /^looptrace: not recording: LOOPTRACE_BUFFER must be a size .* not 'lots'\n$/,
  );
});

test('a Node that lacks what the probes need is refused, with the reason', () => {
  const files = {
    // Stands for a Node whose internal module no longer closes over its `require`.
    'hide.js': "require('node:async_hooks').executionAsyncId = () => 0;",
    'app.js':
      "try { require('looptrace').start(); } catch (error) { console.log(error.code, error.message); }",
  };
  const { stdout, stderr } = runSource('', {
    cwd: scratch(files),
    flags: ['-r', './hide.js', '-r', REGISTER],
  });
  const reason = /cannot trace Node [\d.]+: its internal `require` is not where it is expected\n$/;
  assert.match(stdout, /^ERR_LOOPTRACE_UNSUPPORTED/);
  assert.match(stdout, reason);
  assert.match(stderr, /^looptrace: not recording: [^\n]*\n$/);
  assert.match(stderr, reason);
});
