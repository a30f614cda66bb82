'use strict';
// What every adapter does, on every runner.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, it } = require('node:test');
const { load } = require('../..');
const { traceFiles } = require('../support/run');
const { RUNNERS, lineWith, matches, once, runTests } = require('./support');

const outcomes = ({ tests }) => tests.map(({ name, passed }) => `${name}: ${passed}`).sort();

function assertBlamesAutosave(run) {
  const line = lineWith('autosave', 'setTimeout(autosave');
  assert.equal(run.test('edits').annotation, undefined);
  matches(
    run.test('idle').annotation,
    'leak: "edits" left',
    'timer autosave',
    line,
    'during "idle"',
  );
}

for (const [title, runner] of Object.entries(RUNNERS)) {
  describe(title, { concurrency: 2 }, () => {
    const cases = ['autosave', 'failures', 'hooks', ...(runner.concurrently ? ['concurrent'] : [])];
    const failing = once(() => runTests(runner, { cases }));
    const leaky = once(() => runTests(runner, { cases: ['leaks'] }));

    it('changes no result', async () => {
      const [traced, plain] = await Promise.all([
        failing(),
        runTests(runner, { cases: cases.slice(0, 3), on: [] }),
      ]);
      const known = new Set(plain.tests.map(({ name }) => name));
      assert.equal(known.size >= 8, true);
      assert.deepEqual(
        outcomes({ tests: traced.tests.filter(({ name }) => known.has(name)) }),
        outcomes(plain),
      );
      assert.notEqual(traced.status, 0);
    });

    it('blames the test and the line that leaked a timer into the next test', async () => {
      const run = await failing();
      assertBlamesAutosave(run);
      matches(run.test('idle').annotation, 'Timeout +autosave', 'left by "edits"');
    });

    it('shows a failing test’s own timeline, and saves its trace', async () => {
      const run = await failing();
      const { annotation } = run.test('fails');
      matches(annotation, 'Immediate +retry', lineWith('failures', 'function retry'));
      matches(annotation, 'flush +queued at ', lineWith('failures', 'function flush'));
      assert.doesNotMatch(annotation, /node:internal|mocha|jest|vitest|giveUp|autosave/);
      const trace = load(path.join(run.cwd, / trace: (.*)/.exec(annotation)[1]));
      assert.deepEqual(
        [...trace.marks()].map(({ label }) => label),
        ['began', 'and went on', 'flushed', 'logged'],
      );
    });

    it('is not fooled by a test’s stubs', async () => {
      const run = await failing();
      const [, file] = / trace: (.*)/.exec(run.test('fails with fs stubbed').annotation);
      assert.equal(load(path.join(run.cwd, file)).detail, 'stacks');
    });

    it('shows a failing test’s findings', async () => {
      const { annotation } = (await failing()).test('starves');
      matches(annotation, '! [\\d,]+ ticks', 'step', 'held the loop', 'timer victim');
    });

    it('says what a test that timed out was waiting for', async () => {
      const run = await failing();
      const { annotation } = run.test('hangs');
      matches(
        annotation,
        '"hangs" timed out\\s+still waiting for:\\s+the await',
        lineWith('failures', 'await never'),
      );
      matches(annotation, 'timer giveUp', lineWith('failures', 'giveUp'));
      assert.doesNotMatch(annotation, /faked/);
      assert.match(run.test('forgets the clock').annotation, /timers are faked/);
      assert.doesNotMatch(run.test('forgets the clock').annotation, /giveUp/);
    });

    it('says what a hook that timed out was waiting for', async () => {
      const { annotation } = (await failing()).test('never begins');
      matches(annotation, 'the await', lineWith('hooks', 'await new'));
      matches(annotation, 'timer connect', lineWith('hooks', 'function connect'));
      assert.doesNotMatch(annotation, /failures\.test/);
    });

    it('tells concurrent tests apart', { skip: !runner.concurrently }, async () => {
      const run = await failing();
      assert.deepEqual([run.test('first').passed, run.test('second').passed], [true, true]);
      const { annotation } = run.test('slow');
      matches(
        annotation,
        '"together > careless" left',
        'late',
        lineWith('concurrent', 'function late'),
      );
      assert.doesNotMatch(annotation, /first|second|> [ab]\b/);
      assert.doesNotMatch(run.notes, /(first|second)" left/);
    });

    it('reports each kind of leak with both tests and its line, and fails nothing', async () => {
      const run = await leaky();
      assert.equal(run.status, 0, run.stderr);
      assert.match(run.notes, /looptrace: 7 leaks in leaks\.test/);
      const at = (text) => lineWith('leaks', text);
      const during = 'during "is disturbed"';
      matches(run.notes, '"leaves a continuation" left', 'resume', at('function resume'), during);
      matches(
        run.notes,
        '"leaves an interval" left',
        'poll',
        at('function poll'),
        'times during "',
      );
      matches(run.notes, '"leaves immediates" left', 'spin', at('setImmediate(spin)'), 'during "');
      matches(run.notes, '"leaves a read" left', at('fs.readFile'), during);
      matches(run.notes, '"leaves a request" left', at('http.get'), during);
      matches(run.notes, '"leaves a child" left', at('child.execFile('), during);
      matches(
        run.notes,
        '"leaves a far timer" left',
        'expire',
        at('function expire'),
        'still pending',
      );
      assert.deepEqual(
        run.tests.filter((test) => test.annotation),
        [],
      );
    });

    it('fails the run for a leak under LOOPTRACE_LEAKS=fail', async () => {
      const run = await runTests(runner, { cases: ['pending'], env: { LOOPTRACE_LEAKS: 'fail' } });
      assert.notEqual(run.status, 0);
      assert.equal(run.test('passes, and leaks').passed, true);
      matches(run.notes, '"passes, and leaks" left', lineWith('pending', 'setTimeout'));
    });

    it('finds no leak in hooks, fixtures, housekeeping or fake timers, and stays silent', async () => {
      const run = await runTests(runner, { cases: ['clean'], env: { LOOPTRACE_LEAKS: 'fail' } });
      assert.doesNotMatch(run.stdout + run.notes, /looptrace:/);
      assert.equal(run.status, 0, run.stdout + run.stderr);
      assert.equal(run.tests.length, 9);
      assert.equal(fs.existsSync(path.join(run.cwd, '.looptrace')), false);
    });

    it('works in parallel workers, with ES modules and coverage', async () => {
      const args = [...runner.parallel, ...(runner.coverage || [])];
      const run = await runTests(runner, { cases: ['autosave', 'pending'], isEsm: true, args });
      assertBlamesAutosave(run);
      matches(run.notes, '"passes, and leaks" left', lineWith('pending', 'setTimeout'));
    });

    it('shows where a retried test’s runs first differ', async () => {
      let run = await runTests(runner, { cases: ['flaky'], args: runner.rerun });
      if (runner.rerun) run = await runTests(runner, { cwd: run.cwd, args: runner.rerun });
      assert.equal(run.status, 0);
      const text = `${run.test('flaky').annotation}\n${run.notes}`;
      matches(text, '"flaky" \\(attempt 2\\) passed, after a failure');
      matches(text, '- the 1 ms timer render', lineWith('flaky', 'setTimeout(render'));
      matches(text, '\\+ the 1 ms timer load', lineWith('flaky', 'setTimeout(load'));
      assert.match(text, /that is a race/);
    });

    it('annotates passing tests when asked, and bounds the traces that it saves', async () => {
      const env = { LOOPTRACE_ANNOTATE: 'all', LOOPTRACE_KEEP: '3' };
      const run = await runTests(runner, { cases: ['clean'], env });
      const text = `${run.test('uses fake timers').annotation}\n${run.notes}`;
      assert.match(text, /"uses fake timers" passed\n[^"]*> first/);
      assert.equal(traceFiles(run.cwd).length, 3);
    });
  });
}
