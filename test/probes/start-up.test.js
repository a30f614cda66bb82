'use strict';
// A slow start-up that finishes is no stall. One that does not finish is reported.

const assert = require('node:assert/strict');
const { describe, test } = require('node:test');
const { load } = require('../..');
const { filesOf } = require('../formats/fixtures');
const { REGISTER, scratch, startNode } = require('../support/run');

const THRESHOLD = 200;
const SLOW = `for (const end = Date.now() + ${3 * THRESHOLD}; Date.now() < end; );`;
const BLOCKED = `process.getBuiltinModule('child_process').execSync('sleep ${(5 * THRESHOLD) / 1000}');`;

const IS_REPORTED = `require('looptrace').load('traces/' + require('node:fs').readdirSync('traces').at(-1))
  .findings().some(({ kind, stack }) => kind === 'stall' && stack)`;
const UNTIL_REPORTED = `while (!${IS_REPORTED});`;

function start(files, threshold = THRESHOLD) {
  const env = { LOOPTRACE_DIR: 'traces', LOOPTRACE_STALL: String(threshold) };
  return startNode(['-r', REGISTER, Object.keys(files)[0]], { cwd: scratch(files), env });
}

const stallsOf = (run) =>
  filesOf(run).flatMap((file) =>
    load(file)
      .findings()
      .filter(({ kind }) => kind === 'stall'),
  );

describe('a start-up that finishes is no stall', { concurrency: 4 }, () => {
  for (const [name, files] of Object.entries({
    'a script': { 'app.js': SLOW },
    'a script that exits at its end': { 'app.js': `${SLOW} process.exit();` },
    'an ES module': { 'app.mjs': "import './slow.mjs';", 'slow.mjs': SLOW },
    'an ES module in native code': { 'app.mjs': BLOCKED },
    'a script that first reads a file': {
      'app.js': `require('node:fs').promises.stat('.').then(() => { ${SLOW} });`,
    },
    'an ES module after a top-level await': { 'app.mjs': `await 0; ${SLOW}` },
    'a module that a launcher imports': { 'app.js': "import('./slow.mjs');", 'slow.mjs': SLOW },
    "a worker's script": {
      'app.js': "new (require('node:worker_threads').Worker)('./slow.js');",
      'slow.js': SLOW,
    },
    'a long one that keeps running new code': {
      'app.js': `for (let i = 0; i < 52; i++)
        eval(\`(function step\${i}() { for (const end = Date.now() + ${THRESHOLD / 4}; Date.now() < end; ); })()\`);`,
    },
  })) {
    test(name, async () => {
      const run = await start(files).done;
      assert.deepEqual([run.status, run.stderr, stallsOf(run)], [0, '', []]);
    });
  }
});

describe('what is a stall', { concurrency: 2 }, () => {
  for (const name of ['app.js', 'app.mjs']) {
    test(`${name} that never ends`, async () => {
      const run = start({ [name]: '(function culprit() { for (;;); })();' }, 50);
      await run.printed(/stalled for \d+ ms.*\n {4}at culprit/, 'stderr');
      run.child.kill('SIGKILL');
      assert.match(stallsOf(await run.done)[0].stack, /at culprit/);
    });
  }

  test('a start-up that runs new code for ever', async () => {
    const source =
      "for (let i = 0; ; i++) eval('(function f' + i + '() { for (let j = 0; j < 1e5; j++); })()');";
    const run = start({ 'app.js': source }, 20);
    await run.printed(/stalled/, 'stderr');
    run.child.kill('SIGKILL');
    await run.done;
  });

  test('a request in native code, which is printed even if the process then exits', async () => {
    const source = `const server = require('node:net').createServer(async () => {
      await null;
      ${BLOCKED}
      process.exit();
    }).listen(0, '127.0.0.1', () => require('node:net').connect(server.address().port, '127.0.0.1'));`;
    assert.match((await start({ 'app.js': source }).done).stderr, /stalled .* phase poll/);
  });

  test('a start-up in which the process is killed', async () => {
    const run = await start({ 'app.js': `${UNTIL_REPORTED} process.kill(process.pid, 'SIGKILL');` })
      .done;
    assert.equal(stallsOf(run).length, 1);
  });

  for (const [name, source] of Object.entries({
    'an early microtask in native code': `setImmediate(async () => { await null; ${BLOCKED} ${UNTIL_REPORTED} });`,
    'a module that a running program loads': `(function wait() {
      if (performance.nodeTiming.idleTime > ${THRESHOLD}) require('./slow.js'); else setTimeout(wait, 50);
    })();`,
    'a chain from the script': `(function step(count) {
      if (count % 1e6 !== 0 || !${IS_REPORTED}) process.nextTick(step, count + 1);
    })(1);`,
    'an exit listener': `process.on('exit', () => { ${UNTIL_REPORTED} });`,
  })) {
    test(name, async () => {
      const run = await start({ 'app.js': source, 'slow.js': UNTIL_REPORTED }).done;
      assert.equal(stallsOf(run).length, 1);
    });
  }
});
