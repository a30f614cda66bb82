'use strict';
// Runs the real test runners in scratch projects, and reads their reports into one shape.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { ROOT, scratch, startNode } = require('../support/run');

const MODULES = path.join(__dirname, 'node_modules');

/** A copy of looptrace, as npm would install it: runners transform a linked package's files. */
function install() {
  const folder = path.dirname(scratch());
  const modules = path.join(folder, 'node_modules');
  const addon = path.relative(ROOT, require('node-gyp-build').path(ROOT));
  for (const part of [
    'package.json',
    'lib',
    addon,
    path.join(path.dirname(addon), 'schedule.so'),
  ]) {
    fs.cpSync(path.join(ROOT, part), path.join(modules, 'looptrace', part), { recursive: true });
  }
  fs.symlinkSync(path.join(ROOT, 'node_modules/node-gyp-build'), `${modules}/node-gyp-build`);
  fs.symlinkSync(`${MODULES}/vitest`, `${modules}/vitest`);
  // Mocha looks for what `-r` names from its own folder.
  fs.cpSync(`${MODULES}/mocha`, `${modules}/mocha`, { recursive: true });
  for (const name of fs.readdirSync(MODULES)) {
    if (!fs.existsSync(`${modules}/${name}`))
      fs.symlinkSync(`${MODULES}/${name}`, `${modules}/${name}`);
  }
  return folder;
}

const installed = install();

function project(files) {
  const folder = scratch({ 'package.json': '{}', ...files });
  fs.unlinkSync(path.join(folder, 'node_modules/looptrace'));
  return folder;
}

/**
 * A project in a workspace that has another Vitest, and a looptrace that finds that one. Vitest
 * knows its own files by their folder's name, so a link to the alias would not do.
 */
function workspaceWithVitest(alias, files) {
  const inApp = Object.entries({ 'package.json': '{}', ...files }).map(([name, text]) => [
    `app/${name}`,
    text,
  ]);
  const folder = project({
    ...Object.fromEntries(inApp),
    'package.json': '{"workspaces":["app"]}',
  });
  const modules = `${folder}/node_modules`;
  const dependencies = `${MODULES}/${alias}/node_modules`;
  fs.cpSync(`${installed}/node_modules/looptrace`, `${modules}/looptrace`, { recursive: true });
  fs.cpSync(`${MODULES}/${alias}`, `${modules}/vitest`, {
    recursive: true,
    filter: (file) => file !== dependencies,
  });
  fs.symlinkSync(dependencies, `${modules}/vitest/node_modules`);
  return `${folder}/app`;
}

const EVENTS_REPORTER = path.join(installed, 'events.mjs');
fs.writeFileSync(
  EVENTS_REPORTER,
  `export default async function* (events) {
    for await (const { type, data: { name, message } } of events) yield JSON.stringify({ type, name, message }) + '\\n';
  }`,
);

const fromAnnotation = (text = '') => /^looptrace: ".*/ms.exec(text)?.[0];

function readNodeEvents(stdout) {
  const tests = [];
  const notes = [];
  let lines = notes;
  for (const { type, name, message } of stdout.trim().split('\n').map(JSON.parse)) {
    if (type === 'test:pass' || type === 'test:fail') {
      lines = [];
      tests.push({ name, passed: type === 'test:pass', lines });
    } else if (type === 'test:diagnostic') {
      if (/^(looptrace: \d|tests )/.test(message)) lines = notes;
      lines.push(message);
    }
  }
  return {
    tests: tests.map((test) => ({ ...test, annotation: fromAnnotation(test.lines.join('\n')) })),
    notes: notes.join('\n'),
  };
}

function readJestJson(stdout, annotationOf) {
  const { testResults } = JSON.parse(stdout);
  return {
    tests: testResults
      .flatMap((file) => file.assertionResults)
      .map((test) => ({
        name: test.title,
        passed: test.status === 'passed',
        status: test.status,
        errors: test.failureMessages ?? [],
        annotation: annotationOf(test),
      })),
    notes: testResults
      .map((file) => (/looptrace: \d/.test(file.message) ? file.message : ''))
      .join(''),
  };
}

/**
 * `imports` are what a test file of that runner starts with. `timed` and `retried` declare a test
 * with a time limit or a retry, and `parallel` spreads files over workers.
 */
const RUNNERS = {
  'node:test': {
    imports: "{ it, describe, before, after, beforeEach, afterEach } from 'node:test'",
    timed: '(name, timeout, fn) => it(name, { timeout }, fn)',
    timedHook: '(timeout, fn) => beforeEach(fn, { timeout })',
    retried: 'it',
    rerun: ['--test-rerun-failures=state.json'],
    concurrently: '(fn) => describe("together", { concurrency: true }, () => fn(it))',
    fakeTimers: '(t) => t.mock.timers.enable()',
    advance: '(t, ms) => t.mock.timers.tick(ms)',
    realTimers: '() => {}',
    command: ['--test', `--test-reporter=${EVENTS_REPORTER}`],
    on: ['-r', 'looptrace/node-test'],
    parallel: ['--test-concurrency=2'],
    coverage: ['--experimental-test-coverage'],
    read: readNodeEvents,
  },
  Mocha: {
    imports: `FakeTimers from '@sinonjs/fake-timers'`,
    timed: '(name, timeout, fn) => it(name, fn).timeout(timeout)',
    timedHook: '(ms, fn) => beforeEach(function () { this.timeout(ms); return fn(); })',
    retried: '(name, fn) => it(name, fn).retries(1)',
    fakeTimers: "() => FakeTimers.install({ toFake: ['setTimeout', 'Date'] })",
    advance: '(t, ms) => setTimeout.clock.tick(ms)',
    realTimers: '() => setTimeout.clock?.uninstall()',
    command: [
      `${installed}/node_modules/mocha/bin/mocha.js`,
      '--reporter=json',
      '--timeout=30s',
      '*.test.*',
    ],
    on: ['-r', 'looptrace/mocha'],
    parallel: ['--parallel', '--jobs=2'],
    read(stdout) {
      const { tests, failures } = JSON.parse(stdout);
      const all = [...tests, ...failures.filter(({ title }) => /^"before each/.test(title))];
      return {
        tests: all.map(({ title, err }) => ({
          name: / for "(.*)"$/.exec(title)?.[1] ?? title,
          passed: !err.stack,
          annotation: fromAnnotation(err.stack),
        })),
        notes: failures
          .map(({ err }) => (/^looptrace: \d/.test(err.message) ? err.message : ''))
          .join(''),
      };
    },
  },
  Jest: {
    imports: "{ jest as mocks, beforeAll as before, afterAll as after } from '@jest/globals'",
    timed: '(name, timeout, fn) => it(name, fn, timeout)',
    timedHook: '(timeout, fn) => beforeEach(fn, timeout)',
    retried: '(name, fn) => { mocks.retryTimes(1); it(name, fn); }',
    concurrently: '(fn) => describe("together", () => fn(it.concurrent))',
    fakeTimers: '() => mocks.useFakeTimers()',
    advance: '(t, ms) => mocks.advanceTimersByTime(ms)',
    realTimers: '() => mocks.useRealTimers()',
    command: [
      '--experimental-vm-modules',
      `${MODULES}/jest/bin/jest.js`,
      '--json',
      '--testMatch=**/*.test.*',
      '--testTimeout=30000',
      `--cacheDirectory=${installed}/cache`,
    ],
    on: ['--env=looptrace/jest'],
    // With a memory limit Jest uses workers however short the files are.
    parallel: ['--maxWorkers=2', '--workerIdleMemoryLimit=2GB'],
    coverage: ['--coverage', '--coverageReporters=json'],
    read: (stdout) => readJestJson(stdout, (test) => fromAnnotation(test.failureMessages.at(-1))),
  },
  Vitest: {
    imports:
      "{ it, describe, vi, beforeAll as before, afterAll as after, beforeEach, afterEach } from 'vitest'",
    timed: '(name, timeout, fn) => it(name, { timeout }, fn)',
    timedHook: '(timeout, fn) => beforeEach(fn, timeout)',
    retried: '(name, fn) => it(name, { retry: 1 }, fn)',
    concurrently: '(fn) => describe("together", () => fn(it.concurrent))',
    fakeTimers: '() => vi.useFakeTimers()',
    advance: '(t, ms) => vi.advanceTimersByTime(ms)',
    realTimers: '() => vi.useRealTimers()',
    isEsmOnly: true,
    command: [
      `${MODULES}/vitest/vitest.mjs`,
      'run',
      '--reporter=json',
      '--outputFile=report.json',
      '--testTimeout=30000',
    ],
    on: ['--config=traced.config.mjs'],
    files: {
      'traced.config.mjs': "export default { test: { setupFiles: ['looptrace/vitest'] } };",
    },
    parallel: ['--pool=threads', '--maxWorkers=2'],
    coverage: ['--coverage', '--coverage.reporter=json'],
    read: (_, cwd) =>
      readJestJson(fs.readFileSync(`${cwd}/report.json`, 'utf8'), (test) => test.meta?.looptrace),
  },
};

/** The Vitest that package.json has under `alias`. */
const vitestAt = (alias) => ({
  ...RUNNERS.Vitest,
  command: RUNNERS.Vitest.command.with(0, '../node_modules/vitest/vitest.mjs'),
  project: (files) => workspaceWithVitest(alias, files),
});

const JEST_29 = {
  ...RUNNERS.Jest,
  command: RUNNERS.Jest.command.with(1, `${MODULES}/jest29/bin/jest.js`),
  // Or Jest would hand over to the version that it finds from the project.
  files: {
    'node_modules/jest/package.json': '{"exports":{}}',
    'node_modules/jest-cli/package.json': '{"exports":{}}',
  },
};

const HELPERS = [
  'timed',
  'timedHook',
  'retried',
  'concurrently',
  'fakeTimers',
  'advance',
  'realTimers',
];

/** The text of a file in cases/, with the runner's own names in place of its first line. */
function caseFor(runner, name, isEsm) {
  const imports = [
    runner.imports,
    "assert from 'node:assert'",
    "child from 'node:child_process'",
    "fs from 'node:fs'",
    "http from 'node:http'",
    "net from 'node:net'",
    "{ mark } from 'looptrace'",
    "{ assertOrder } from 'looptrace/assert'",
  ].map((clause) =>
    isEsm
      ? `import ${clause};`
      : `const ${clause.replaceAll(' as ', ': ').replace(/ from (.*)/, ' = require($1)')};`,
  );
  const helpers = HELPERS.map((helper) => `const ${helper} = ${runner[helper]};`);
  return sourceOf(name).replace(/.*/, () => [...imports, ...helpers].join(' '));
}

const sourceOf = (name) => fs.readFileSync(path.join(__dirname, 'cases', `${name}.js`), 'utf8');

/** A pattern for the `file:line` of the one line of a case that holds `text`. */
function lineWith(name, text) {
  const lines = sourceOf(name).split('\n');
  assert.equal(lines.filter((line) => line.includes(text)).length, 1, text);
  return `${name}\\.test\\.m?js:${lines.findIndex((line) => line.includes(text)) + 1}\\b`;
}

/** Runs a runner over `cases` and `files`. `raw` leaves its output unread. */
async function runTests(
  runner,
  { cases = [], files, isEsm = runner.isEsmOnly, args = [], on = runner.on, env, raw, cwd },
) {
  const sources = cases.map((name) => [
    `${name}.test.${isEsm ? 'mjs' : 'js'}`,
    caseFor(runner, name, isEsm),
  ]);
  cwd ??= (runner.project ?? project)({
    ...runner.files,
    ...Object.fromEntries(sources),
    ...files,
  });
  const result = await startNode([...runner.command, ...on, ...args], { cwd, env }).done;
  if (raw) return result;
  try {
    const { tests, notes } = runner.read(result.stdout, cwd);
    const test = (name) =>
      tests.find((each) => each.name === name) ?? assert.fail(`no test ${name}:\n${result.stderr}`);
    return { ...result, tests, test, notes: `${notes}\n${result.stderr}` };
  } catch (cause) {
    throw new Error(`its report is not valid:\n${result.stdout}\n${result.stderr}`, { cause });
  }
}

/** Runs `start` at the first call only, so that several tests can look at one run. */
function once(start) {
  let result;
  return () => (result ??= start());
}

const matches = (text, ...parts) => assert.match(text, new RegExp(parts.join('.*')));

module.exports = {
  MODULES,
  JEST_29,
  RUNNERS,
  lineWith,
  matches,
  once,
  project,
  runTests,
  vitestAt,
};
