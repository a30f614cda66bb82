'use strict';
// What is particular to one runner: its reports, its modes, and other ways to switch it on.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { describe, it } = require('node:test');
const { ROOT, startNode, traceFiles } = require('../support/run');
const { RUNNERS, lineWith, matches, project, runTests } = require('./support');

const { 'node:test': nodeTest, Mocha, Jest, Vitest } = RUNNERS;
const AUTOSAVE = [
  '"edits" left',
  'autosave',
  lineWith('autosave', 'setTimeout(autosave'),
  'during "idle"',
];
const FAILS = "require('node:test')('fails', () => { throw new Error('no'); });";

const runNode = (args, files, env) =>
  startNode(['-r', 'looptrace/node-test', ...args], { cwd: project(files), env }).done;

describe('node:test', { concurrency: 2 }, () => {
  it('keeps TAP and JUnit valid, whatever a test is called', async () => {
    const name = 'a --> b\nnot ok 9 \x1b[2J';
    const source = FAILS.replace("'fails'", JSON.stringify(name));
    const reporters = ['tap', 'junit'].flatMap((kind) => [
      `--test-reporter=${kind}`,
      `--test-reporter-destination=${kind}`,
    ]);
    const { cwd } = await runNode(['--test', ...reporters], { 'a.test.js': source });
    const tap = fs.readFileSync(`${cwd}/tap`, 'utf8');
    assert.ok(tap.includes('# looptrace: "a --> b\\\\nnot ok 9 \\\\x1b[2J" failed\n'), tap);
    assert.match(tap, /^# {3}trace: \.looptrace\/test-a-b-not-ok-9-2J-\w+\.looptrace$/m);
    assert.equal(tap.match(/^not ok/gm).length, 1);
    assert.match(fs.readFileSync(`${cwd}/junit`, 'utf8'), /<!-- looptrace: "a &#45;&#45;> b.* -->/);
  });

  it('adds no frame to a stack trace', async () => {
    const files = { 'a.js': "require('node:test')('a', () => console.error(new Error().stack));" };
    const cwd = project(files);
    const [plain, traced] = await Promise.all(
      [[], nodeTest.on].map((flags) => startNode([...flags, 'a.js'], { cwd }).done),
    );
    assert.match(plain.stderr, /at Test\.run /);
    assert.equal(traced.stderr, plain.stderr);
  });

  it('leaves alone a process that a test forks', async () => {
    const { stdout, status } = await runNode(['--test', 'a.test.js'], {
      'child.js': "process.stdout.write(String(require('looptrace').where()));",
      'a.test.js': `require('node:test')('forks', async () => {
        const { stdout } = require('node:child_process').fork('child.js', { silent: true });
        require('node:assert').equal((await stdout.toArray()).join(''), 'null');
      });`,
    });
    assert.equal(status, 0, stdout);
  });

  it('blames a subtest, and not the test that waits for it', async () => {
    const { stdout } = await runNode(['--test'], {
      'a.test.js': `require('node:test')('parent', async (t) => {
        let release;
        const interval = setInterval(() => {}, 1);
        await t.test('first', () => void new Promise((r) => { release = r; }).then(function late() {}));
        await t.test('second', () => new Promise((resolve) => release(setTimeout(resolve, 10))));
        clearInterval(interval);
      });`,
    });
    assert.match(
      stdout,
      /1 leak in a.test.js\n.*"parent > first" left.*late.*:4\), which ran during "parent > second"\n/,
    );
  });

  it('names the interval that keeps a run from ending', async () => {
    const files = {
      'a.js': "require('node:test')('polls', () => void setInterval(function poll() {}, 50));",
    };
    const run = startNode([...nodeTest.on, 'a.js'], { cwd: project(files) });
    await run.printed(/"polls" left the 50 ms interval poll \(queued at a.js:1\).*still pending/);
    run.child.kill();
    await run.done;
  });

  it('says what a subtest awaited when its parent cancelled it', async () => {
    const { stdout } = await runNode(['a.js'], {
      'a.js': `require('node:test')('parent', { timeout: 200 }, (t) =>
        t.test('waits', { timeout: 60_000 }, async () => { await new Promise(() => {}); }));`,
    });
    assert.match(
      stdout,
      /"parent > waits" never finished\n.*still waiting for:\n.*the await \(a.js:2\)\n.*no timer/,
    );
  });

  it('runs the manual’s examples, and prints the leaks that it shows', async () => {
    const manual = fs.readFileSync(`${ROOT}/docs/flaky-tests.md`, 'utf8');
    const examples = [...manual.matchAll(/```js\n(\/\/ (\S+)\n.*?)```/gs)];
    const run = await runTests(nodeTest, {
      files: Object.fromEntries(examples.map(([, source, name]) => [name, source])),
    });
    assert.equal(run.test('flushes before it notifies').passed, true);
    assert.ok(run.test('idle').annotation.includes(/^ {2}leak: .*/m.exec(manual)[0]));
    assert.ok(run.notes.includes(/^looptrace: 1 leak.*\n.*/m.exec(manual)[0]));
  });

  it('works with --import', async () => {
    const run = await runTests(nodeTest, {
      cases: ['autosave'],
      on: ['--import=looptrace/node-test'],
    });
    matches(run.test('idle').annotation, ...AUTOSAVE);
  });

  it('works without process isolation', async () => {
    const run = await runTests(nodeTest, {
      cases: ['autosave'],
      args: ['--test-isolation=none'],
    });
    matches(run.test('idle').annotation, ...AUTOSAVE);
  });

  it('refuses a setting that it cannot read', async () => {
    const run = await runNode(['a.js'], { 'a.js': FAILS }, { LOOPTRACE_LEAKS: 'fial' });
    assert.match(
      run.stderr,
      /LOOPTRACE_LEAKS must be one of report, fail, accept, off, not 'fial'/,
    );
    assert.equal(run.stdout, '');
  });

  it('says nothing of leaks under LOOPTRACE_LEAKS=off', async () => {
    const run = await runTests(nodeTest, { cases: ['autosave'], env: { LOOPTRACE_LEAKS: 'off' } });
    assert.match(run.test('idle').annotation, /trace: /);
    assert.doesNotMatch(run.stdout, /leak/);
  });

  it('finds leaks at the lower details too', async () => {
    for (const detail of ['drains', 'tasks']) {
      const run = await runTests(nodeTest, {
        cases: ['autosave'],
        env: { LOOPTRACE_DETAIL: detail },
      });
      matches(run.test('idle').annotation, '"edits" left', 'autosave', 'during "idle"');
    }
  });

  it('keeps traces in LOOPTRACE_DIR, and a test’s next run replaces its trace', async () => {
    const options = { cwd: project({ 'a.js': FAILS }), env: { LOOPTRACE_DIR: 'out' } };
    for (let i = 0; i < 2; i++) await startNode([...nodeTest.on, 'a.js'], options).done;
    assert.equal(
      traceFiles(options.cwd).filter((file) => file.includes('/out/test-fails-')).length,
      1,
    );
  });

  it('still annotates when the trace cannot be saved', async () => {
    const { stdout } = await runNode(['a.js'], { 'a.js': FAILS, '.looptrace': '' });
    assert.match(stdout, /"fails" failed\n[^"]*the trace was not saved: E(EXIST|NOTDIR)/);
  });

  it('annotates where no flight recording can be kept', async () => {
    const options = { cwd: project({ 'a.js': FAILS }), env: { LOOPTRACE_DIR: 'a.js/traces' } };
    const { stdout, stderr } = await startNode([...nodeTest.on, 'a.js'], options).done;
    assert.match(stderr, /^looptrace: no flight recording: .*not a directory[^\n]*\n$/);
    assert.match(stdout, /"fails" failed/);
  });

  it('runs the tests untraced where the addon cannot load', async () => {
    const run = await runNode(['--no-addons', 'a.js'], { 'a.js': FAILS });
    assert.match(run.stderr, /^looptrace: not recording: .*addon/);
    assert.match(run.stdout, /fail 1/);
  });
});

describe('Mocha', { concurrency: 2 }, () => {
  it('follows tests that call done, and works from a test file', async () => {
    const run = await runTests(Mocha, {
      on: [],
      files: {
        'a.test.js': `require('looptrace/mocha');
        it('first', (done) => void setImmediate(() => {
          done();
          setTimeout(function late() { throw new Error('late'); }, 300);
        }));
        it('second', (done) => {});`,
      },
    });
    matches(
      run.test('second').annotation,
      '"first" left',
      'late',
      'a.test.js:4',
      'during "second"',
    );
    assert.match(run.notes, /1 leak/);
  });

  it('reports an immediate that runs between two tests, but no last microtask', async () => {
    const run = await runTests(Mocha, {
      files: {
        'a.test.js': `it('first', () => void setImmediate(function late() {}));
        it('second', (done) => void Promise.resolve().then(done).finally(function tidy() {}));`,
      },
    });
    assert.match(run.notes, /1 leak.*\n.*"first" left the immediate late.*after its test ended/);
  });

  it('prints the annotation after a diff, and of an error that cannot carry it', async () => {
    const cwd = project({
      'a.test.js': `it('differs', () => require('node:assert').deepStrictEqual([1], [2]));
        it('is frozen', () => { throw Object.freeze(new Error('cold')); });
        it('is no error', () => Promise.reject('text'));`,
    });
    const { stdout, stderr } = await startNode([Mocha.command[0], ...Mocha.on, 'a.test.js'], {
      cwd,
    }).done;
    assert.match(stdout, /\+ expected - actual.*looptrace: "differs" failed.*trace: /s);
    assert.match(stdout + stderr, /"is frozen" failed.*"is no error" failed/s);
  });
});

describe('Jest', { concurrency: 2 }, () => {
  it('works from setupFilesAfterEnv, with any environment', async () => {
    const run = await runTests(Jest, {
      cases: ['autosave'],
      on: ['--setupFilesAfterEnv=looptrace/jest'],
    });
    matches(run.test('idle').annotation, ...AUTOSAVE);
    matches(run.stderr, 'leak: ', ...AUTOSAVE);
  });

  it('says where it belongs when it is put in setupFiles', async () => {
    const run = await runTests(Jest, { cases: ['pending'], on: ['--setupFiles=looptrace/jest'] });
    assert.match(run.stderr, /looptrace\/jest belongs in Jest's testEnvironment/);
  });

  it('gives the lines of the source as written, and keeps done, each and failing', async () => {
    const run = await runTests(Jest, {
      files: {
        'a.test.js': `jest.mock('node:os'); const a = 1; const b = 2; if (a) { b; }
        it.each([1])('each %i', (n, done) => { expect(n).toBe(1); setTimeout(function late() {}, 300); done(); });
        it.failing('fails as it should', () => { throw new Error(); });`,
      },
    });
    assert.equal(run.status, 0, run.stderr);
    matches(run.notes, '"each 1" left', 'late', 'a.test.js:2\\)');
  });
});

describe('Vitest', { concurrency: 2 }, () => {
  for (const mode of ['--pool=vmThreads', '--no-isolate']) {
    it(`works with ${mode}`, async () => {
      const run = await runTests(Vitest, {
        cases: ['autosave', 'pending'],
        args: [mode, '--maxWorkers=1'],
      });
      matches(run.test('idle').annotation, ...AUTOSAVE);
      matches(run.notes, '"passes, and leaks" left', lineWith('pending', 'setTimeout'));
    });
  }

  it('tells a shared fixture’s work from the test’s, in TypeScript, and annotates its report', async () => {
    const run = await runTests(Vitest, {
      args: ['--reporter=default'],
      files: {
        'a.test.ts': `import { test as base } from 'vitest';
        interface Fixtures {
          db: number;
        }
        const test = base.extend<Fixtures>({
          db: [async ({}, use) => { const pool = setInterval(function ping() {}, 1); await use(1); clearInterval(pool); }, { scope: 'file' }],
        });
        test('first', ({ db }) => void setTimeout(function late() {}, 300));
        test.fails('fails as it should', () => { throw new Error(); });
        test('second', ({ db }) => new Promise((_, reject) => setTimeout(reject, 350, new Error('no'))));`,
      },
    });
    matches(run.test('second').annotation, '"first" left', 'late', 'a.test.ts:8\\)');
    assert.match(run.notes, /1 leak/);
    assert.equal(run.test('fails as it should').annotation, undefined);
    assert.match(run.stderr, /looptrace: "second" failed/);
  });
});
