'use strict';
// `looptrace explore` under each test runner, with no adapter and no change to the tests.

const assert = require('node:assert/strict');
const { describe, test } = require('node:test');
const { explore } = require('../explore/support');
const { MODULES, project } = require('./support');

const RUNNERS = {
  'node:test': {
    head: "const { it } = require('node:test'); const fs = require('node:fs/promises');",
    timed: '(name, timeout, fn) => it(name, { timeout }, fn)',
    command: ['--test'],
  },
  Mocha: {
    head: "const fs = require('node:fs/promises');",
    timed: '(name, timeout, fn) => it(name, fn).timeout(timeout)',
    command: [`${MODULES}/mocha/bin/mocha.js`, 'a.test.js'],
  },
  Jest: {
    head: "const fs = require('node:fs/promises');",
    timed: '(name, timeout, fn) => it(name, fn, timeout)',
    command: [`${MODULES}/jest/bin/jest.js`],
  },
  Vitest: {
    head: "import { it } from 'vitest'; import fs from 'node:fs/promises';",
    timed: '(name, timeout, fn) => it(name, { timeout }, fn)',
    command: [`${MODULES}/vitest/vitest.mjs`, 'run'],
  },
};

// The first test is right, but a few delays use up its time. The second waits for an event that may
// have passed; node:test's limit would not keep it alive.
const TESTS = `
  timed('reads in turn', 500, async () => { for (let i = 0; i < 20; i++) await fs.stat('.'); });
  timed('waits for ready', 400, async (...[t]) => {
    const bus = new EventTarget();
    t?.after?.(clearInterval.bind(null, setInterval(() => {}, 1000)));
    setTimeout(() => bus.dispatchEvent(new Event('ready')), 50);
    await fs.access('.');
    await new Promise((resolve) => bus.addEventListener('ready', resolve));
  });`;

test("a limit that delays used up is no finding under a reporter that is not Mocha's default", async () => {
  const { head, timed, command } = RUNNERS.Mocha;
  const cwd = project({ 'a.test.js': `${head} const timed = ${timed};${TESTS.split('\n')[1]}` });
  const args = ['--runs=2', '--', process.execPath, ...command, '--reporter=json'];
  assert.match((await explore({}, args, { cwd })).text, /^no failure in 2 runs.*\n$/);
});

describe('a real hang is a finding, and a limit that delays used up is not', {
  concurrency: 2,
}, () => {
  for (const [name, { head, timed, command }] of Object.entries(RUNNERS)) {
    test(name, async () => {
      const cwd = project({ 'a.test.js': `${head} const timed = ${timed};${TESTS}` });
      const result = await explore({}, ['--', process.execPath, ...command], {
        cwd,
        timeout: 300_000,
      });
      assert.match(result.test ?? '', /waits for ready$/, result.text);
      assert.match(
        result.text,
        /The fs\.access \(a\.test\.js:7\)[\s\S]*the 50 ms timer \(a\.test\.js:6\) fires/,
      );
      assert.doesNotMatch(result.text, /reads in turn/);
    });
  }
});
