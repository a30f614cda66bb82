'use strict';
// `diff` finds where two runs part, and ignores time and Node's own work.

const assert = require('node:assert/strict');
const path = require('node:path');
const { test } = require('node:test');
const { diff, load } = require('../..');
const { cli, scratch, traceFiles } = require('../support/run');

/** Traces one program once for each value of `mode`. Returns the files. */
function runs(source, modes, flags = []) {
  return modes.map((mode) => {
    const cwd = scratch({
      'app.js': `const mode = ${JSON.stringify(mode)}; const { mark } = require('looptrace'); ${source}`,
    });
    cli([...flags, 'app.js'], { cwd });
    return traceFiles(path.join(cwd, '.looptrace'))[0];
  });
}

const RACE = `mark('start');
  setTimeout(function cache() { mark('cache'); }, mode === 'slow' ? 200 : 1);
  setTimeout(function render() { mark('render'); }, 100);`;
const [passing, failing] = runs(RACE, ['quick', 'slow']);

test('a race is shown with its context and its verdict', () => {
  const difference = diff(load(passing), load(failing));
  assert.deepEqual(
    [difference.a.name, difference.b.name, difference.verdict],
    ['cache', 'render', 'race'],
  );
  assert.match(difference.message, /^ {2}"start"\n- the 1 ms timer cache .*\n- "cache"/m);
  assert.match(difference.message, /^\+ the 100 ms timer render/m);
  assert.match(difference.explanation, /clock/);
});

test('at drains detail marks are compared, and the verdict is unknown', () => {
  const difference = diff(...runs(RACE, ['quick', 'slow'], ['--detail', 'drains']).map(load));
  assert.deepEqual(
    [difference.a.name, difference.b.name, difference.verdict],
    ['cache', 'render', 'unknown'],
  );
});

test("time, folders and Node's own work do not count", () => {
  const source = `setTimeout(function done() { mark('done'); }, mode * 20);
    for (let i = 0; i < mode; i++) new (require('node:stream').PassThrough)().end();`;
  assert.equal(diff(...runs(source, [1, 3]).map(load)), null);
});

test('chains differ where the shorter one ends', () => {
  const source = `let n = 0;
    process.nextTick(function step() { if (++n < mode) process.nextTick(step); else mark('end'); });`;
  const [short, same, long] = runs(source, [5000, 5000, 5001]).map(load);
  assert.equal(diff(short, same), null);
  assert.deepEqual([diff(short, long).a.name, diff(short, long).b.name], ['end', 'step']);
});

test('a run that stops early has nothing where the other goes on', () => {
  const difference = diff(...runs("mark('a'); if (mode) mark('b');", [true, false]).map(load));
  assert.deepEqual([difference.a.name, difference.b], ['b', null]);
});

test('the command exits as diff(1) does', () => {
  const same = cli(['diff', passing, passing]);
  assert.deepEqual([same.status, same.stdout], [0, '']);
  const different = cli(['diff', passing, path.dirname(failing)]);
  assert.equal(different.status, 1);
  assert.match(different.stdout, /that is a race/);
  assert.equal(cli(['diff', passing, __filename]).status, 2);
});
