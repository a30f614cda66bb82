'use strict';
// The watchdog's samples name slow turns at `drains` detail, and it rests while the loop sleeps.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { describe, it } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const { load } = require('../..');
const { filesOf, startPreloaded } = require('../formats/fixtures');
const { REGISTER, ROOT, scratch, startNode } = require('../support/run');

const SPIN = 'for (const end = Date.now() + 300; Date.now() < end; );';

async function traceOf(source, options) {
  const run = await startPreloaded(source, options).done;
  return load(filesOf(run)[0]);
}

const blocksIn = (trace) => trace.findings().filter(({ kind }) => kind !== 'stall');

/** The culprit is always on line 2. */
const TURNS = {
  'a timer': [`setTimeout(function culprit() {\n${SPIN} });`, /^a timer in iteration \d+ held/],
  'an immediate': [`setImmediate(function culprit() {\n${SPIN} });`, /^an immediate in/],
  'a microtask after an await': [
    `setTimeout(async function culprit() { await null; await null;\n${SPIN} await null; });`,
    /with 3 microtasks/,
  ],
  'many short ticks': [
    `function culprit() {\nfor (const end = Date.now() + 6; Date.now() < end; ); }
    setTimeout(() => { for (let i = 0; i < 50; i++) process.nextTick(culprit); });`,
    /with 50 ticks/,
  ],
  "a synchronous call of Node's": [
    `setTimeout(function culprit() {\nrequire('node:child_process').execSync('sleep 0.3'); });`,
    /calling execSync/,
  ],
  'a turn after the watchdog has gone to rest': [
    `setTimeout(function culprit() {\n${SPIN} }, 1200);`,
    /^a timer/,
  ],
};

describe('a slow turn is named', { concurrency: 2 }, () => {
  for (const [name, [source, pattern]] of Object.entries(TURNS)) {
    it(name, async () => {
      const [{ kind, message, location, stack }] = blocksIn(await traceOf(source));
      assert.deepEqual([kind, location.line], ['blocking', 2], message);
      assert.match(message, /in culprit \(app\.js:2\)/);
      assert.match(message, pattern);
      assert.match(stack, /^at culprit \(.*app\.js:2:\d+\)/);
    });
  }

  it('never by the step after one that was in native code until it awaited', async () => {
    const trace = await traceOf(`
      const text = JSON.stringify(Array.from({ length: 6e5 }, (_, id) => ({ id })));
      async function innocent() { await 0; await 0; for (const end = Date.now() + 3; Date.now() < end; ); }
      async function culprit() { await 0; JSON.parse(text); await 0; }
      setTimeout(() => { innocent(); culprit(); }, 30);`);
    assert.doesNotMatch(blocksIn(trace).at(-1).message, /innocent/);
  });

  it('never by the innocent function that runs after native code', async () => {
    const trace = await traceOf(`
      const numbers = new Float64Array(3e6).map(Math.random);
      function innocent() {}
      setTimeout(function culprit() { numbers.sort(); innocent(); });`);
    assert.match(
      blocksIn(trace)[0].message,
      /cannot be sampled, such as JSON\.parse, at or before culprit \(app\.js:4\)/,
    );
  });

  it('nor by an optimised loop that comes after it', {
    skip: process.platform !== 'linux',
  }, async () => {
    const trace = await traceOf(`
      const textOf = (length) => JSON.stringify(Array.from({ length }, (_, id) => ({ id })));
      function innocent(rows) { let sum = 0; for (let i = 0; i < 5; i++) sum += rows[i].id; return sum; }
      const handle = (text) => innocent(JSON.parse(text));
      const [small, large] = [textOf(5), textOf(1e6)];
      for (let i = 0; i < 1e5; i++) handle(small);
      setTimeout(() => handle(large), 100);`);
    assert.match(blocksIn(trace).at(-1).message, /ms, (mostly )?in code that cannot be sampled/);
  });

  it('for each route that leads to one helper', async () => {
    const trace = await traceOf(`function spin() { ${SPIN} }
      function helper() { spin(); }
      setTimeout(function first() { helper(); });
      setImmediate(function second() { helper(); });`);
    const routes = blocksIn(trace).map(
      ({ message }) => /under helper .* and (\w+)/.exec(message)[1],
    );
    assert.deepEqual(routes.sort(), ['first', 'second']);
  });

  it('nor after native calls that are each short', async () => {
    const trace = await traceOf(`
      const page = JSON.stringify(Array.from({ length: 2000 }, (_, id) => ({ id })));
      const count = (rows) => rows.length;
      setTimeout(function culprit() { for (const end = Date.now() + 300; Date.now() < end; ) count(JSON.parse(page)); });`);
    assert.match(blocksIn(trace)[0].stack, /^at culprit/);
  });

  it('nor by the next microtask', async () => {
    const trace = await traceOf(`
      const numbers = new Float64Array(3e6).map(Math.random);
      setTimeout(() => Promise.resolve().then(() => numbers.sort()).then(function bystander() {}));`);
    const [{ message, location }] = blocksIn(trace);
    assert.match(message, /cannot be sampled, such as JSON\.parse, whose caller then returned/);
    assert.equal(location, undefined);
  });

  it('apart from another of the same name', async () => {
    const trace = await traceOf(
      `setTimeout(function handler() { ${SPIN} });\nsetImmediate(function handler() { ${SPIN} });`,
    );
    assert.deepEqual(
      blocksIn(trace)
        .map(({ location }) => location.line)
        .sort(),
      [1, 2],
    );
  });

  it('as a suspension if the process did not run', async () => {
    const run = startPreloaded(`setTimeout(() => {
      require('node:fs').writeSync(1, 'stopping');
      process.kill(process.pid, 'SIGSTOP');
      setTimeout(() => setTimeout(() => {}, 50), 100);
    }, 10);`);
    await run.printed(/stopping/);
    await sleep(700);
    const resuming = setInterval(() => run.child.kill('SIGCONT'), 50);
    await run.done.finally(() => clearInterval(resuming));
    assert.match(
      blocksIn(load(filesOf(run)[0]))[0].message,
      /ms of that the process seems not to have run/,
    );
  });

  it("by the user's line, however deep a dependency has gone", async () => {
    const cwd = scratch({
      'node_modules/deep.js': `exports.descend = function descend(n) { if (n > 0) return 1 + descend(n - 1); ${SPIN} };`,
      'app.js':
        "const deep = require('deep');\nsetTimeout(function culprit() { deep.descend(100); });",
    });
    const [{ message }] = blocksIn(await traceOf('', { cwd }));
    assert.match(message, /in culprit \(app\.js:2\), calling descend/);
  });

  it('by the line that was written, through a source map', async () => {
    const source = `type A = 1;\n\ntype B = 2;\n\nsetTimeout(function culprit(): void {\n  ${SPIN}\n}, 1500);`;
    const flags = ['-r', `${ROOT}/node_modules/tsx/dist/cjs/index.cjs`, '-r', REGISTER, 'app.ts'];
    const options = { cwd: scratch({ 'app.ts': source }), env: { LOOPTRACE_DIR: 'traces' } };
    const run = await startNode(flags, options).done;
    const { location } = blocksIn(load(filesOf(run)[0])).at(-1);
    assert.deepEqual([location.file, location.line], [`${run.cwd}/app.ts`, 6]);
  });

  it('in a process that was killed during it', async () => {
    const trace = await traceOf(
      `setTimeout(function culprit() {\n${SPIN} process.kill(process.pid, 9); });`,
    );
    assert.match(blocksIn(trace)[0].message, /and not let go, in culprit \(app\.js:2\)/);
  });

  it('without a function when there is no watchdog', async () => {
    const [finding] = blocksIn(
      await traceOf(TURNS['many short ticks'][0], { env: { LOOPTRACE_STALL: '0' } }),
    );
    assert.match(
      finding.message,
      /^a timer in iteration \d+, with 50 ticks, held the loop for [\d,]+ ms(;|$)/,
    );
    assert.equal(finding.location, undefined);
  });

  it('once, however often it comes', async () => {
    const trace = await traceOf(
      `function culprit() {\n${SPIN} }\nsetTimeout(culprit); setImmediate(culprit);`,
    );
    assert.deepEqual(
      blocksIn(trace).map(({ occurrences }) => occurrences),
      [2],
    );
  });

  it('unless it is the start-up', async () => {
    const cwd = scratch({
      'late.js': SPIN,
      'app.js': `${SPIN} setImmediate(async () => { await null; require('./late'); });`,
    });
    assert.deepEqual(blocksIn(await traceOf('', { cwd })), []);
  });
});

it('callbacks have the kind that their phase tells', async () => {
  const trace = await traceOf(`
    const { mark } = require('looptrace');
    setTimeout(() => mark('timer'));
    setImmediate(() => mark('immediate'));
    require('node:fs').stat('.', () => mark('undefined'));
    const { port1 } = new MessageChannel();
    port1.on('close', () => mark('close')).close();`);
  let callback;
  for (const event of trace.events()) {
    if (event.type === 'callback') callback = event;
    if (event.type === 'mark') assert.equal(String(callback.kind), event.name);
  }
  assert.equal([...trace.marks()].length, 4);
});

it('an idle process wakes once a second', { skip: process.platform !== 'linux' }, async () => {
  const { child, printed, kill } = startPreloaded("process.stdin.resume(); console.log('ready');");
  await printed(/ready/);
  const wakes = () =>
    fs.readdirSync(`/proc/${child.pid}/task`).reduce((sum, task) => {
      const status = fs.readFileSync(`/proc/${child.pid}/task/${task}/status`, 'utf8');
      return sum + Number(/^voluntary_ctxt_switches:\s+(\d+)/m.exec(status)[1]);
    }, 0);
  await sleep(1000);
  const [before, start] = [wakes(), performance.now()];
  await sleep(2000);
  const [count, seconds] = [wakes() - before, (performance.now() - start) / 1000];
  await kill();
  assert(count <= 2 * seconds + 2, `${count} times in ${seconds} s`);
});
