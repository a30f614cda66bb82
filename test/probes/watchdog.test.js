'use strict';
// The watchdog reports a loop that does not turn while it is still stuck, and nothing else.

const assert = require('node:assert/strict');
const { once } = require('node:events');
const { describe, test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const { load } = require('../..');
const {
  STALLS,
  assertUnbroken,
  filesOf,
  labelsOf,
  runPreloaded,
  startPreloaded,
} = require('../formats/fixtures');
const { evaluate, startNode } = require('../support/run');

const stallsOf = (trace) => trace.findings().filter(({ kind }) => kind === 'stall');
const reportsIn = (stderr) =>
  stderr.match(/^looptrace: the loop has stalled.*\n( {4}.*\n)*/gm) ?? [];
const SPIN = 'function spin(ms) { for (const end = Date.now() + ms; Date.now() < end; ); }';

/** Polls for as long as the program runs. */
async function eventually({ child }, check) {
  while (child.exitCode === null && child.signalCode === null) {
    const result = check();
    if (result) return result;
    await sleep(10);
  }
  assert.fail(`it never came true: ${check}`);
}

/** A busy machine can stall a program's start, or keep a stuck thread from giving its stack. */
async function stallIn(run, phase) {
  await run.printed(new RegExp(`phase ${phase}:`), 'stderr');
  return eventually(run, () => {
    const stall = stallsOf(load(filesOf(run)[0])).find(({ message }) =>
      message.includes(`phase ${phase}:`),
    );
    return stall?.stack.includes('app.js') && stall;
  });
}

for (const detail of ['drains', 'stacks']) {
  for (const [name, { source, cause }] of Object.entries(STALLS)) {
    test(`${name} is reported with the user's function at ${detail} detail`, async (t) => {
      const run = startPreloaded(`${source}\nsetImmediate(culprit);`, {
        env: { LOOPTRACE_STALL: '120', LOOPTRACE_DETAIL: detail },
      });
      t.after(run.kill);
      const stall = await stallIn(run, 'check');
      const reports = reportsIn((await run.kill()).stderr).filter((text) =>
        /phase check/.test(text),
      );
      assert.equal(reports.length, 1);
      assert.match(
        reports[0],
        new RegExp(`iteration 1, phase check: ${cause} \\(pid ${run.child.pid}, thread 0\\)`),
      );
      assert.match(stall.message, new RegExp(cause));
      assert.match(stall.stack, /at culprit \(.*app\.js:1:\d+\)/);
    });
  }
}

test('execSync is reported while it blocks, and the trace then gets its caller', async () => {
  const run = startPreloaded(
    `const { execSync } = require('node:child_process');
    setImmediate(function culprit() { execSync('read line', { stdio: 'inherit' }); });`,
    { env: { LOOPTRACE_STALL: '100' } },
  );
  await run.printed(
    /check: one callback that has not returned.*\n {4}no stack: .* native code/,
    'stderr',
  );
  run.child.stdin.end('\n');
  await run.done;
  const stall = stallsOf(load(filesOf(run)[0])).at(-1);
  assert.match(stall.stack, /at culprit /);
});

test('the preload reports after one second by default, and not at all with 0', async (t) => {
  const source = `${SPIN} setImmediate(spin, 1500)`;
  assert.equal(runPreloaded(source, { env: { LOOPTRACE_STALL: '0' } }).stderr, '');
  const run = startPreloaded('setImmediate(() => { for (;;); });');
  t.after(run.kill);
  await run.printed(/stalled for \d+ ms/, 'stderr');
  const { stderr } = await run.kill();
  assert(Number(/stalled for (\d+) ms/.exec(stderr)[1]) >= 1000, stderr);
});

test('many stalls print three reports, and the trace keeps the latest', () => {
  const run = runPreloaded(
    `const { load, where } = require('looptrace');
    const file = 'traces/' + require('node:fs').readdirSync('traces').at(-1);
    const isReported = () => load(file).findings().some(({ kind, iteration }) => kind === 'stall' && iteration === where().iteration);
    function stall(left) {
      while (!isReported());
      if (left > 0) setImmediate(stall, left - 1);
    }
    setImmediate(stall, 9);`,
    { env: { LOOPTRACE_STALL: '20' } },
  );
  assert.equal(run.status, 0);
  assert.equal(reportsIn(run.stderr).length, 3);
});

test('a stderr that nobody reads does not keep the process from ending', async () => {
  const run = startPreloaded(
    `${SPIN}
    process.stderr;
    try { for (;;) require('node:fs').writeSync(2, '.'.repeat(4096)); } catch {}
    process.stderr._handle.setBlocking(true);
    setImmediate(spin, 200);`,
    { env: { LOOPTRACE_STALL: '20' } },
  );
  run.child.stderr.pause();
  const [status] = await once(run.child, 'exit');
  run.child.stderr.resume();
  assert.equal(status, 0);
});

test('each recorder gets the stalls that pass its own threshold', () => {
  const counts = evaluate(`
    const { start } = require('looptrace');
    const recorders = [20, 150, '1h', 0].map((stall) => start({ stall }));
    const stalls = (recorder) => recorder.snapshot().findings().filter(({ kind }) => kind === 'stall').length;
    while (stalls(recorders[1]) === 0);
    console.log(JSON.stringify(recorders.map(stalls)));`);
  assert.deepEqual(counts, [1, 1, 0, 0]);
});

describe('what is not a stall', { concurrency: true }, () => {
  const THRESHOLD = 600;
  const env = { LOOPTRACE_STALL: String(THRESHOLD) };
  const outlast = () => sleep(2 * THRESHOLD);
  const assertSilent = async (run) => {
    const { status, stderr } = await run.done;
    assert.deepEqual([status, reportsIn(stderr)], [0, []]);
    assert.deepEqual(stallsOf(load(filesOf(run)[0])), []);
  };

  test('sleeping in poll', () =>
    assertSilent(startPreloaded(`setTimeout(() => {}, ${2 * THRESHOLD})`, { env })));

  test('an endless chain of immediates', () =>
    assertSilent(
      startPreloaded(
        `(function again() { if (performance.now() < ${2 * THRESHOLD}) setImmediate(again); })()`,
        { env },
      ),
    ));

  test('a suspended process', async () => {
    const run = startPreloaded(
      `${SPIN} setImmediate(() => { console.log('stopping'); process.kill(process.pid, 'SIGSTOP'); spin(100); });`,
      { env },
    );
    await run.printed(/stopping/);
    await outlast();
    const waker = setInterval(() => run.child.kill('SIGCONT'), 20);
    await assertSilent(run).finally(() => clearInterval(waker));
  });

  for (const flag of ['--inspect-wait', '--inspect-brk']) {
    test(`a pause in a debugger, with ${flag}`, {
      skip: process.platform !== 'linux',
    }, async () => {
      const run = startPreloaded(
        `setImmediate(async () => { await null; debugger; process.stdout.write('resumed'); });`,
        { env, flags: [`${flag}=127.0.0.1:0`] },
      );
      const [url] = await run.printed(/ws:\/\/127\.0\.0\.1:\S+(?=\n)/, 'stderr');
      const client = startNode([
        '-e',
        `
        const socket = new WebSocket(${JSON.stringify(url)});
        let id = 0;
        const send = (method) => socket.send(JSON.stringify({ id: ++id, method }));
        socket.onopen = () => ['Debugger.enable', 'Runtime.runIfWaitingForDebugger'].forEach(send);
        socket.onmessage = ({ data }) => {
          if (JSON.parse(data).method !== 'Debugger.paused') return;
          console.log('paused');
          setTimeout(send, ${2 * THRESHOLD}, 'Debugger.resume');
        };
        process.stdin.on('end', () => process.exit()).resume();`,
      ]);
      await run.printed(/resumed/);
      client.child.stdin.end();
      assert.equal((await client.done).stdout, 'paused\n'.repeat(flag === '--inspect-brk' ? 2 : 1));
      await assertSilent(run);
    });
  }
});

const FLOODS = {
  'a tick chain that marks each step':
    'function flood() { mark("flood"); process.nextTick(flood); }',
  'a loop that marks': 'function flood() { for (;;) mark("flood"); }',
  'ticks and microtasks in turn':
    'async function flood() { for (;;) await new Promise(process.nextTick); }',
};

for (const detail of ['drains', 'tasks']) {
  for (const [name, source] of Object.entries(FLOODS)) {
    test(`the lead-up survives ${name} at ${detail} detail`, async (t) => {
      const run = startPreloaded(
        `const { mark } = require('looptrace');
        ${source}
        (function lead(left) {
          mark('lead ' + left);
          if (left > 0) setImmediate(lead, left - 1); else setTimeout(flood);
        })(5000);`,
        { env: { LOOPTRACE_STALL: '100', LOOPTRACE_DETAIL: detail, LOOPTRACE_BUFFER: '128KB' } },
      );
      t.after(run.kill);
      await stallIn(run, 'timers');
      const { dropped } = load(filesOf(run)[0]);
      await eventually(run, () => load(filesOf(run)[0]).dropped > dropped + 200_000);
      await run.kill();
      const trace = load(filesOf(run)[0]);
      const lead = labelsOf(trace).filter((label) => label !== 'flood');
      assert.equal(trace.damage, null);
      assert.deepEqual(
        lead.slice(-50),
        Array.from({ length: 50 }, (_, i) => `lead ${49 - i}`),
      );
    });
  }
}

test('a busy callback that is no stall leaves one unbroken window', () => {
  const run = runPreloaded(
    `const { mark } = require('looptrace');
    mark('lead');
    setImmediate(() => { for (let i = 0; i < 50_000; i++) mark(String(i)); });`,
    { env: { LOOPTRACE_STALL: '1h', LOOPTRACE_BUFFER: '128KB' } },
  );
  assert.equal(assertUnbroken(load(filesOf(run)[0])), 49_999);
});
