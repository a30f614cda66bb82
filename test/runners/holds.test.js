'use strict';
// What holds a run open or a test up, the roots of leaks, and the baseline of known ones.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { describe, it } = require('node:test');
const { startNode } = require('../support/run');
const { RUNNERS, matches, project, runTests } = require('./support');

const { 'node:test': nodeTest, Mocha, Jest, Vitest } = RUNNERS;
const NODE_TEST = "const { it } = require('node:test');";

/** Runs until stderr or stdout has `pattern`, which the run never gets past. */
async function printedBy(runner, files, pattern, args = []) {
  const cwd = project({ ...runner.files, ...files });
  const started = startNode([...runner.command, ...runner.on, ...args], { cwd, detached: true });
  const match = await Promise.race(['stdout', 'stderr'].map((of) => started.printed(pattern, of)));
  process.kill(-started.child.pid, 'SIGKILL');
  return match[0];
}

describe('a run that stays up', { concurrency: 3 }, () => {
  const source = `require('node:net').createServer().listen('top.sock');
    it('polls', () => { setInterval(function poll() {}, 9000); });`;
  const holders = /kept alive by:[\s\S]*interval poll.*left by \\?"polls/;
  for (const [name, runner, head, args] of [
    ['node:test', nodeTest, NODE_TEST],
    ['Mocha', Mocha, ''],
    ['Jest', Jest, '', ['-i']],
  ]) {
    it(`says what holds it, under ${name}`, async () => {
      const text = await printedBy(runner, { 'a.test.js': head + source }, holders, args);
      assert.match(text, /the server \(opened at a\.test\.js:1\)/);
    });
  }
});

describe('a test that has no timeout', { concurrency: 3 }, () => {
  const hangs = `async () => {
    await require('node:events').once(require('node:net').createServer().listen('a.sock'), 'connection'); }`;
  const notice =
    /hangs\\?" has no timeout[\s\S]*the await \(a\.test\.m?js:2\), on the 'connection' event[\s\S]*the server/;
  const vitest = `import { it } from 'vitest'; import { createRequire } from 'node:module'; const require = createRequire(import.meta.url);`;
  for (const [name, runner, files] of [
    ['node:test', nodeTest, { 'a.test.js': `${NODE_TEST} it('hangs', ${hangs});` }],
    ['Mocha', Mocha, { 'a.test.js': `it('hangs', ${hangs}).timeout(0);` }],
    ['Vitest', Vitest, { 'a.test.mjs': `${vitest} it('hangs', { timeout: 0 }, ${hangs});` }],
  ]) {
    it(`says what it hangs on, under ${name}`, () => printedBy(runner, files, notice));
  }

  const closes = `const server = require('node:net').createServer().listen('a.sock');
    it('connects', () => void require('node:net').connect('a.sock'));
    const close = () => new Promise((resolve) => setTimeout(() => server.close(resolve), 50));`;
  for (const [name, runner, source] of [
    ['node:test', nodeTest, `${NODE_TEST} ${closes} require('node:test').after(close);`],
    ['Mocha', Mocha, `${closes} after(function () { this.timeout(0); return close(); });`],
  ]) {
    it(`or such a hook, under ${name}`, () =>
      printedBy(
        runner,
        { 'a.test.js': source },
        /hook.* has no timeout[\s\S]*the connection to the server/,
      ));
  }

  it('is left alone while it gets on', async () => {
    const { stdout, stderr, status } = await runTests(nodeTest, {
      files: {
        'a.test.js': `${NODE_TEST} it('counts', () => new Promise((resolve) => {
          let left = 5; const timer = setInterval(() => --left || resolve(clearInterval(timer)), 500); }));`,
      },
    });
    assert.equal(status, 0);
    assert.doesNotMatch(stdout + stderr, /looptrace:/);
  });
});

const LEAKY = `${NODE_TEST}
  const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms));
  it('saves', () => {
    sleep(100).then(function write() { setImmediate(function flush() { setTimeout(function log() {}, 1); }); });
  });
  it('waits', () => sleep(400));`;

it('a leak is reported once, by its root', async () => {
  const { notes } = await runTests(nodeTest, { files: { 'a.test.js': LEAKY } });
  assert.match(notes, /1 leak in a\.test\.js/);
  matches(notes, '"saves" left the 100 ms timer', 'during "waits", with 3 more that it led to');
});

it('a baseline lets its leaks pass, whatever an editor has done, and no others', async () => {
  const cwd = project({ 'a.test.js': LEAKY, 'b.test.js': LEAKY });
  const run = (LOOPTRACE_LEAKS, env) =>
    runTests(nodeTest, {
      cwd,
      args: nodeTest.parallel,
      env: { LOOPTRACE_LEAKS, ...env },
      raw: true,
    });
  const baseline = `${cwd}/looptrace-leaks.txt`;
  assert.equal((await run('accept')).status, 0);
  const [heading, ...lines] = fs.readFileSync(baseline, 'utf8').trimEnd().split('\n');
  assert.deepEqual(
    lines,
    ['a', 'b'].map((name) => `${name}.test.js > saves: timer in ${name}.test.js`),
  );

  fs.writeFileSync(baseline, `\ufeff${[lines[1], '', heading, `\t${lines[0]} `].join('\r\n')}`);
  fs.writeFileSync(`${cwd}/a.test.js`, `\n\n${LEAKY}`);
  const known = await run('fail');
  assert.equal(known.status, 0, known.stdout);
  assert.doesNotMatch(known.stdout, /leak/);

  fs.writeFileSync(
    `${cwd}/b.test.js`,
    LEAKY.replace('sleep(100)', 'setTimeout(() => {}, 200);\nsleep(100)'),
  );
  const grown = await run('fail');
  assert.equal(grown.status, 1);
  assert.deepEqual(grown.stdout.match(/\d leaks? in \S+js/g), ['1 leak in b.test.js']);

  const missing = await run('fail', { LOOPTRACE_BASELINE: 'typo.txt' });
  assert.match(
    missing.stdout + missing.stderr,
    /cannot read the baseline of leaks \S+typo\.txt: no such file/,
  );
});
