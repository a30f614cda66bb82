'use strict';
// `looptrace replay`, and the schedule file.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { describe, test } = require('node:test');
const { cli, scratch, traceFiles } = require('../support/run');
const { SLOW_STAT, explore } = require('./support');

const SCHEDULE = `looptrace schedule 1
# Error: not loaded
script: app.js
folder: .
clock: virtual
random: 7
finish 155 ms: fs.stat #1 at app.js:2 < app.js:3
end
`;

function replay(schedule, source = SLOW_STAT) {
  const cwd = scratch({ 'package.json': '{}', 'app.js': source, 'race.schedule': schedule });
  return cli(['replay', 'race.schedule'], { cwd });
}

test("it passes on the program's output and status, and leaves a trace", () => {
  const { status, stdout, stderr, cwd } = replay(SCHEDULE);
  assert.deepEqual([status, stdout], [1, 'checked\n']);
  assert.match(stderr, /Error: not loaded[\s\S]*\ntrace: \.looptrace\/run-\S+\n$/);
  assert.equal(traceFiles(`${cwd}/.looptrace`).length, 1);
});

test('a committed schedule works from any folder of another checkout', async () => {
  const files = { 'package.json': '{}', 'src/my app.js': SLOW_STAT };
  const cwd = `${scratch(files)}/src`;
  const { schedule } = await explore({}, [`${cwd}/my app.js`, 'an "argument"'], { cwd });
  const text = fs.readFileSync(schedule, 'utf8');
  assert.doesNotMatch(text, /looptrace-test/);
  const other = scratch({ ...files, 'test/race.schedule': text });
  const { status, stderr } = cli(['replay', 'race.schedule'], { cwd: `${other}/test` });
  assert.equal(status, 1);
  assert.ok(stderr.includes(`${other}/src/my app.js`), stderr);
});

test("a schedule that is saved in another project's folder runs in this one", () => {
  const cwd = scratch({
    'package.json': '{}',
    'race.schedule': SCHEDULE,
    'part/package.json': '{}',
    'part/app.js': SLOW_STAT,
  });
  assert.match(cli(['replay', '../race.schedule'], { cwd: `${cwd}/part` }).stderr, /not loaded/);
});

test('it says which delay no longer applies', () => {
  const { status, stderr } = replay(SCHEDULE, `\n${SLOW_STAT}`);
  assert.equal(status, 0);
  assert.match(
    stderr,
    /no longer applies.*: finish 155 ms: fs\.stat #1 at app\.js:2 < app\.js:3\n.*moved to app\.js:3 < app\.js:4\n/,
  );
});

test('Math.random repeats, and differs between threads', () => {
  const source = `const { Worker, isMainThread } = require('node:worker_threads');
    console.log(Math.random());
    if (isMainThread) new Worker(__filename);`;
  const [one, two] = [1, 2].map(() => replay(SCHEDULE, source).stdout);
  assert.equal(one, two);
  assert.equal(new Set(one.trim().split('\n')).size, 2);
});

describe('a schedule works', () => {
  const FORMS = {
    'with a byte order mark and CRLF': `\ufeff${SCHEDULE.replaceAll('\n', '\r\n')}`,
    'in UTF-16': Buffer.from(`\ufeff${SCHEDULE}`, 'utf16le'),
    'indented, with blank lines and no last newline': SCHEDULE.replaceAll(
      '\n',
      ' \n\n\t',
    ).trimEnd(),
    'as people type it': SCHEDULE.replace('finish 155 ms:', 'Finish  0.2s :').replace(
      'virtual',
      'Virtual',
    ),
  };
  for (const [name, text] of Object.entries(FORMS))
    test(name, () => assert.match(replay(text).stderr, /Error: not loaded/));
});

describe('it refuses a schedule', () => {
  const DAMAGED = {
    'that is empty': ['', /does not begin with "looptrace schedule 1"/],
    'that is cut short': [SCHEDULE.slice(0, -12), /its last line is not "end"/],
    'of a later version': [SCHEDULE.replace('schedule 1', 'schedule 2'), /needs a newer looptrace/],
    'with a bad delay': [SCHEDULE.replace('155 ms', 'soon'), /line 7: the delay must be a time/],
    'with an unknown kind': [SCHEDULE.replace('finish', 'stop'), /line 7: .*one of start, finish/],
    'with a stray line': [
      SCHEDULE.replace('folder', '<<<<<<< \x1b'),
      /line 4: .*\\x1B.* is neither/,
    ],
    'whose script is gone': [
      SCHEDULE.replace('app.js', 'gone.js'),
      /cannot find the script gone\.js/,
    ],
  };
  for (const [name, [text, expected]] of Object.entries(DAMAGED)) {
    test(name, () => {
      const { status, stdout, stderr } = replay(text);
      assert.deepEqual([status, stdout], [2, '']);
      assert.match(stderr, expected);
    });
  }
});
