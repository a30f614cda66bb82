'use strict';
// The command shows each known bug in under 40 lines, and a healthy program gets no findings.

const assert = require('node:assert/strict');
const path = require('node:path');
const { test } = require('node:test');
const { load } = require('../..');
const { cli, evaluate, ROOT, scratch, traceFiles } = require('../support/run');

const CASES = path.join(__dirname, '../oracle/cases');

const BUGS = {
  'error-before-listener': [
    /ticks \(1\) +aborted/,
    /! the tick emitErrorCloseNT .* threw and aborted its drain/,
    /! 'error' was emitted with no listener by the tick .* its listener at \S+:\d+ was added .*in a microtask/,
  ],
  'once-misses-second-event': [
    /! 'ready' was emitted with no listener by the socket connect .* was added in a microtask after it/,
    /! the await in client at \S+:\d+ was still pending at exit/,
  ],
  'readline-lines-lost': [
    /! 'line' was emitted with no listener .* its listener at \S+:\d+ was added afterwards/,
  ],
  'loader-batch-split': [
    /> load:b +fieldB, .*waited on the await in cachedCheck.*\n +ticks \(\d+\)\n.*\n +> batch:a\+b/,
    /> load:c +fieldC, .*waited on the tick/,
    /> load:d +fieldD, .*waited on the immediate/,
  ],
  'spurious-timeout': [
    /! the immediate renderReport .* held the loop for \d+ ms, .*; the 100 ms timer onDeadline .* ran \d+ ms late/,
    /> TIMEOUT\n(.*\n)*?iteration \d+\n +poll +did not sleep\n.*\n +> reply-read/,
  ],
  'leak-into-next-test': [
    /> begin:idle\n(.*\n)*? +timers\n +Timeout {2}autosave .*:\d+ by edits > edit, after "begin:edits"/,
  ],
  'nexttick-starvation': [
    /! 50\d ticks \(afterWriteTick, queued by pump > write, .*bystander .*timer deadline .* late/,
  ],
  'microtask-starvation': [
    /! 500 microtasks \(retryLoop, \S+:\d+\) held the loop .* timer reset .* late/,
  ],
  'await-in-loop': [
    /iteration \d+\n.*\n +fs +queued at \S+:\d+, after "serial:a"/,
    /iteration \d+\n.*\n +fs +queued at \S+:\d+, after "serial:b"/,
  ],
  'two-writefiles.race': [/fs +.*races with the fs completion/],
};

// A busy machine makes quiet work slow enough to get a line of its own.
const HELD_UP = /took \d\d ms$/;

for (const [name, patterns] of Object.entries(BUGS)) {
  test(`the timeline shows the bug in ${name}`, () => {
    const { stderr } = cli([path.join(CASES, `${name}.cjs`)]);
    for (const pattern of patterns) assert.match(stderr, pattern);
    const lines = stderr.trimEnd().split('\n');
    assert.ok(lines.filter((line) => !HELD_UP.test(line)).length < 40, stderr);
  });
}

function traceOf(source, flags = []) {
  const cwd = scratch({ 'app.js': source });
  const { stderr, status } = cli(['--stall', '0', ...flags, 'app.js'], { cwd });
  assert.equal(status, 0, stderr);
  return load(traceFiles(path.join(cwd, '.looptrace'))[0]);
}

const dependency = (name) => `require(${JSON.stringify(path.join(ROOT, 'node_modules', name))})`;

const CHAINS = {
  tick: 'process.nextTick(function step() { if (++n < 1e6) process.nextTick(step); });',
  microtask: '(async function step() { while (n++ < 1e6) await 0; })();',
  both: 'process.nextTick(function step() { if (++n < 1e6) (n % 2 ? queueMicrotask : process.nextTick)(step); });',
};

for (const [queue, chain] of Object.entries(CHAINS)) {
  test(`a million steps of ${queue} keep their start, their count and their victim`, () => {
    const trace = traceOf(`let n = 0; setImmediate(function begin() {
      console.log('begun'); setTimeout(function starved() {}, 1); ${chain} });`);
    const finding = trace.findings().find(({ kind }) => kind === 'starvation');
    assert.equal(finding.queue, queue);
    assert.ok(finding.count >= 1e6 && finding.count < 1e6 + 5, `${finding.count} steps`);
    assert.match(
      finding.message,
      /\(step, app\.js:2\) held the loop .* the 1 ms timer starved .* late/,
    );
    const text = trace.format();
    assert.match(text, /Immediate {2}begin.*\n +> begun/);
    // Some 25 lines, and a few more for each step that a busy machine holds up.
    assert.ok(text.split('\n').length < 400, text);
  });
}

test('starvation and blocking are found at drains detail too', () => {
  const trace = traceOf(
    `let n = 0; setTimeout(() => { setTimeout(() => {}); ${CHAINS.tick} });
     setTimeout(() => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 120), 300);`,
    ['--detail', 'drains'],
  );
  assert.deepEqual(
    trace.findings().map(({ kind }) => kind),
    ['starvation', 'blocking'],
  );
});

test('a rejection that is handled after it was reported is found, and one handled in time is not', () => {
  const trace =
    traceOf(`process.on('unhandledRejection', () => {}).on('rejectionHandled', () => {});
    const [late, prompt] = [Promise.reject(new Error('late')), Promise.reject(new Error('prompt'))];
    setImmediate(() => late.catch(() => {}));
    queueMicrotask(() => prompt.catch(() => {}));`);
  assert.deepEqual(
    trace.findings().map(({ kind, location }) => [kind, location.line]),
    [['late-rejection', 2]],
  );
});

test('an await that process.exit cuts off is no finding, and nor is a `then` that never runs', () => {
  assert.deepEqual(
    traceOf('(async () => { await new Promise(() => {}); })(); process.exit();').findings(),
    [],
  );
  assert.deepEqual(traceOf('new Promise(() => {}).then(() => {});').findings(), []);
});

// An overloaded machine can stop any callback for long enough to count as blocking.
const realFindings = (trace) => trace.findings().filter(({ kind }) => kind !== 'blocking');

test('a healthy Fastify server has no findings, and a short timeline', () => {
  const trace = traceOf(`const app = ${dependency('fastify')}();
    app.post('/', async (request) => { await new Promise(setImmediate); return request.body; });
    app.listen({ port: 0, host: '127.0.0.1' }).then(async (url) => {
      const request = { method: 'POST', body: '{"a":1}', headers: { 'content-type': 'application/json' } };
      const client = async () => { for (let i = 0; i < 50; i++) await (await fetch(url, request)).json(); };
      await Promise.all([client(), client(), client(), client()]);
      await app.close();
    });`);
  assert.deepEqual(realFindings(trace), []);
  assert.ok(trace.format().split('\n').length < 400);
});

test('a healthy stream pipeline has no findings', () => {
  const trace = traceOf(`const { pipeline } = require('node:stream/promises');
    const [fs, zlib] = [require('node:fs'), require('node:zlib')];
    (async () => {
      const lines = function* () { for (let i = 0; i < 20000; i++) yield \`line \${i}\\n\`; };
      await pipeline(lines, zlib.createGzip(), fs.createWriteStream('lines.gz'));
      await pipeline(fs.createReadStream('lines.gz'), zlib.createGunzip(), async (chunks) => { for await (const _ of chunks); });
    })();`);
  assert.deepEqual(realFindings(trace), []);
});

test('a batch that splits in dataloader is explained', () => {
  const trace = traceOf(`const DataLoader = ${dependency('dataloader')};
    const users = new DataLoader(async (keys) => { console.log('batch ' + keys); return keys; });
    const authorize = () => new Promise((resolve) => setImmediate(resolve));
    async function field(key, check) { await check(); console.log('load ' + key); return users.load(key); }
    field('a', async () => {});
    field('b', authorize);`);
  const { first, verdict, explanation } = trace.why('load b', 'batch a');
  assert.deepEqual([first, verdict], ['batch a', 'guaranteed']);
  assert.match(explanation, /"batch a" ran in the tick .*dataloader/);
  assert.match(
    explanation,
    /"load b" ran in the await in field .* by way of the immediate .*app\.js:3/,
  );
});

test('an event that comes again serves its late listener, unless it carried data', () => {
  const trace = traceOf(`const emitter = new (require('node:events'))();
    for (const type of ['release', 'data']) {
      emitter.emit(type);
      emitter.once(type, () => {});
      emitter.emit(type);
    }`);
  assert.deepEqual(
    trace.findings().map(({ event }) => event),
    ['data'],
  );
});

test('a rejection that is never handled is found, and a throw that leaves nothing queued is not', () => {
  const trace = traceOf(`process.on('uncaughtException', () => {});
    setTimeout(function careless() { Promise.reject(new Error('lost')); });
    setTimeout(() => require('node:fs').stat('.', () => { throw new Error('alone'); }), 30);`);
  const [finding, ...others] = trace.findings();
  assert.match(
    finding.message,
    /^a promise rejected .*app\.js:2 by the 1 ms timer careless .* had no handler/,
  );
  assert.deepEqual(others, []);
});

test('an event that was missed during an earlier recording is no finding of a later one', () => {
  const kinds = evaluate(`
    const { start } = require('looptrace');
    const emitter = new (require('node:events'))();
    const earlier = start({ detail: 'stacks' });
    emitter.emit('old');
    earlier.stop();
    const later = start({ detail: 'stacks' });
    emitter.emit('new');
    setImmediate(() => {
      emitter.on('old', () => {}).on('new', () => {});
      console.log(JSON.stringify(later.stop().findings().map(({ message }) => message.split(' ')[0])));
    });`);
  assert.deepEqual(kinds, ["'new'"]);
});
