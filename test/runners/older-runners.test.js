'use strict';
// The versions of Jest and Vitest whose steps differ from the newest's. Each is run with and without
// looptrace.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { describe, it } = require('node:test');
const { JEST_29, lineWith, matches, once, runTests, vitestAt } = require('./support');

const options = { concurrency: 2 };

/** An error's first line, without what Jest adds for the annotation. */
const resultOf = ({ name, status, errors }) => ({
  name,
  status,
  errors: errors
    .filter((text) => !text.startsWith('looptrace: "'))
    .map((text) => text.split('\n')[0]),
});

function assertSameResults(traced, plain) {
  const names = plain.tests.map(({ name }) => name);
  assert.ok(names.length >= 9);
  assert.deepEqual(
    traced.tests.filter(({ name }) => names.includes(name)).map(resultOf),
    plain.tests.map(resultOf),
  );
  assert.equal(traced.status, plain.status);
}

function assertTellsConcurrentTestsApart(run, annotation) {
  assert.deepEqual([run.test('first').passed, run.test('second').passed], [true, true]);
  matches(annotation, 'leak: "together > careless" left', lineWith('concurrent', 'function late'));
  assert.doesNotMatch(annotation, /first|second|> [ab]\b/);
}

/** The last annotation of a test that the default reporter's run has printed. */
function printed({ stderr }, name) {
  const all = stderr.match(/looptrace: ".*?trace: [^\n]*\.looptrace\n/gs) ?? [];
  return all.findLast((text) => text.startsWith(`looptrace: "${name}"`)) ?? '';
}

describe('Vitest', options, () => {
  for (const alias of ['vitest1', 'vitest2', 'vitest3.1', 'vitest3', 'vitest4']) {
    describe(alias, { concurrency: 1 }, () => {
      const runner = vitestAt(alias);
      const at = (text) => lineWith('vitest-steps', text);
      const args = ['--reporter=default'];
      const redraws = alias === 'vitest1' || alias === 'vitest2';
      // Each of the two ways to print is taken by some version.
      const env = { CI: redraws ? '' : '1', NO_COLOR: '1' };
      const traced = once(() =>
        runTests(runner, { cases: ['vitest-steps', 'concurrent'], args, env }),
      );

      it('changes no result and no error', async () => {
        assertSameResults(
          await traced(),
          await runTests(runner, { cases: ['vitest-steps'], on: [] }),
        );
      });

      it('shows no frame of its own in an error', async () => {
        const run = await traced();
        assert.doesNotMatch(run.stderr + run.test('fails').errors, /vitest-runner\.js/);
      });

      it('shows the annotation of each test that fails, and of no other', async () => {
        const run = await traced();
        for (const name of ['fails', 'has a last hook that throws', 'fails twice'])
          assert.match(printed(run, name), /^.* failed\n/, name);
        assert.doesNotMatch(run.stderr, /looptrace: "(skips|fails as it should|follows)/);
      });

      it('prints through a reporter that redraws', { skip: !redraws }, async () => {
        matches(
          (await traced()).stderr,
          'stderr \\| vitest-steps',
          '> fails\n',
          'looptrace: "fails" failed',
        );
      });

      it('compares a retry with the failure', async () => {
        const { stderr } = await traced();
        matches(stderr, '"flaky" \\(attempt 2\\) passed, after a failure\n', 'The runs part');
      });

      it('says what a test or a hook that timed out was waiting for', async () => {
        const run = await traced();
        matches(printed(run, 'hangs'), 'the await', at('for ever'));
        matches(printed(run, 'stuck > never begins'), 'the await', at('in a hook'));
      });

      it('reports leaks, of a test that skips itself too', async () => {
        const run = await traced();
        matches(printed(run, 'hangs'), 'leak: "skips itself" left', at('resume'), 'during "hangs"');
        assert.match(run.stderr, /looptrace: 2 leaks in vitest-steps/);
      });

      it('tells concurrent tests apart', async () => {
        const run = await traced();
        assertTellsConcurrentTestsApart(run, printed(run, 'together > slow'));
      });
    });
  }
});

describe('Jest 29', options, () => {
  const at = (text) => lineWith('jest-concurrent', text);
  const traced = once(() =>
    runTests(JEST_29, {
      cases: ['jest-concurrent', 'concurrent'],
      args: ['-i'],
      env: { IS_TRACED: '1' },
    }),
  );

  it('changes no result, error or order of concurrent tests', async () => {
    const runs = await Promise.all([
      traced(),
      runTests(JEST_29, { cases: ['jest-concurrent'], on: [] }),
    ]);
    assertSameResults(...runs);
    const [steps, plainSteps] = runs.map(({ cwd }) =>
      JSON.parse(fs.readFileSync(`${cwd}/steps.json`)),
    );
    assert.deepEqual(steps, plainSteps);
    assert.equal(steps[0], 'early', 'only Jest 29 starts them before their turn');
    const [stack, plainStack] = runs.map((run) =>
      run.test('throws at once').errors[0].replaceAll(run.cwd, ''),
    );
    assert.equal(stack, plainStack);
  });

  it('gives each concurrent test its own marks and leaks', async () => {
    const run = await traced();
    assertTellsConcurrentTestsApart(run, run.test('slow').annotation);
  });

  it('shows a concurrent test’s own work and what it waits for, after a retry too', async () => {
    const run = await traced();
    matches(run.test('throws').annotation, 'Immediate +prepare', at('function prepare'));
    // On a busy machine any tick may hold the loop, the adapter's too.
    const steps = run.test('throws').annotation.replace(/^ *! .* held the loop .*/gm, '');
    assert.doesNotMatch(steps, /left by|looptrace\/lib/);
    matches(run.test('hangs').annotation, 'the await', at('for ever'));
  });

  it('ends a concurrent test with its function, and not in its turn', async () => {
    const { notes } = await traced();
    matches(
      notes,
      '1 leak in jest-concurrent.*\n',
      '"is done before its turn" left',
      at('function late'),
      'ran during "',
    );
  });
});
