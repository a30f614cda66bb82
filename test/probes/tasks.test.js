'use strict';
// What `tasks` and `stacks` detail say about each piece of work.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { evaluate } = require('../support/run');

/** The callbacks and tasks of a program. Its first line is line 1. */
function workOf(program, detail = 'stacks') {
  return evaluate(`const recorder = require('looptrace').start({ detail: '${detail}' }); ${program}
    process.on('exit', () => {
      const events = [...recorder.stop().events()].filter((event) => event.id);
      require('node:fs').writeFileSync(1, JSON.stringify(events));
    });`);
}

const named = (work, name) =>
  work.find((event) => event.name === name) ?? assert.fail(`no ${name}`);

for (const detail of ['tasks', 'stacks']) {
  test(`each way of deferring has its kind, function and cause at ${detail} detail`, () => {
    const work = workOf(
      `setImmediate(function parent() {
        process.nextTick(function ticked() {});
        queueMicrotask(function queued() {});
        Promise.resolve().then(function fulfilled() {});
        Promise.reject().catch(function caught() {});
        Promise.resolve().finally(function last() {});
        (async function resumed() { await 0; })();
        setTimeout(function timed() {}.bind(null), 2);
        const interval = setInterval(function repeated() { clearInterval(interval); }, 1);
        setImmediate(function soon() {});
      });`,
      detail,
    );
    const kinds = {
      ticked: 'tick',
      queued: 'microtask',
      fulfilled: 'then',
      caught: 'then',
      last: 'then',
      resumed: 'await',
      timed: 'timeout',
      repeated: 'interval',
      soon: 'immediate',
    };
    for (const [index, [name, kind]] of Object.entries(kinds).entries()) {
      const event = named(work, name);
      assert.equal(event.kind, kind, name);
      assert.equal(event.cause, named(work, 'parent').id, name);
      assert.equal(event.location.line, index + 2, name);
      assert.equal(event.queuedAt?.line, detail === 'stacks' ? index + 2 : undefined, name);
      assert.equal(event.internal, undefined, name);
      assert.ok(event.wait >= 0, `${name} waited ${event.wait}`);
    }
  });
}

test('a reaction names who subscribed and who settled, in either order', () => {
  const work = workOf(`
    let resolve;
    const promise = new Promise((settle) => { resolve = settle; });
    setImmediate(function early() { promise.then(function first() {}); });
    setImmediate(function settles() { resolve(); });
    setImmediate(function late() { promise.then(function second() {}); });`);
  const [early, settles, late] = ['early', 'settles', 'late'].map((name) => named(work, name).id);
  const parties = ({ subscriber, settler, cause }) => ({ subscriber, settler, cause });
  assert.deepEqual(parties(named(work, 'first')), {
    subscriber: early,
    settler: settles,
    cause: settles,
  });
  assert.deepEqual(parties(named(work, 'second')), {
    subscriber: late,
    settler: settles,
    cause: late,
  });
});

test('a timer says how late it was, and a tick how long it waited', () => {
  const work = workOf(`
    setTimeout(function timed() {}, 10);
    process.nextTick(function ticked() {});
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 40);`);
  const timer = named(work, 'timed');
  assert.equal(timer.delay, 10);
  assert.ok(timer.late >= 29, `late by ${timer.late}`);
  assert.ok(Math.abs(timer.wait - timer.late - 10) < 1e-6);
  assert.ok(named(work, 'ticked').wait >= 39);
});

test('an interval is caused by its own last run, and keeps the line that set it', () => {
  const work = workOf(
    'let n = 0; const id = setInterval(function beat() { if (++n === 3) clearInterval(id); }, 1);',
  );
  const beats = work.filter(({ name }) => name === 'beat');
  assert.deepEqual(
    beats.map(({ cause }) => cause),
    [work[0].id, beats[0].id, beats[1].id],
  );
  assert.deepEqual(
    beats.map(({ queuedAt }) => queuedAt.line),
    [1, 1, 1],
  );
});

test("a socket's connect, reads and close are told apart, and so are files", () => {
  const work = workOf(`const net = require('node:net');
    const server = net.createServer((peer) => peer.end('hello')).listen(0, '127.0.0.1', () => {
      net.connect(server.address().port, '127.0.0.1').resume().on('close', () => server.close());
    });
    require('node:fs').stat('.', () => {});`);
  const kindsFrom = (line) => [
    ...new Set(
      work
        .filter((event) => event.type === 'callback' && event.queuedAt?.line === line)
        .map(({ kind }) => kind),
    ),
  ];
  assert.deepEqual(
    kindsFrom(3).filter((kind) => kind !== 'shutdown'),
    ['connect', 'read', 'close'],
  );
  assert.equal(kindsFrom(2)[0], 'accept');
  assert.deepEqual(kindsFrom(5), ['fs']);
});

test("Node's own ticks are marked as such", () => {
  const work = workOf("new (require('node:stream').PassThrough)().end('x');");
  const ticks = work.filter(({ kind }) => kind === 'tick');
  assert.ok(ticks.length > 0);
  for (const tick of ticks) assert.equal(tick.internal, true, tick.name);
});

test('a run of like tasks collapses, and loses neither a step nor a cause', () => {
  const work = workOf(`let n = 0;
    process.nextTick(function step() {
      if (++n === 5000) require('looptrace').mark('inside');
      if (n < 10000) process.nextTick(step);
    });`);
  const runs = work.filter(({ name }) => name === 'step');
  assert.ok(runs.length < 100, `${runs.length} events`);
  assert.equal(
    runs.reduce((sum, { count }) => sum + count, 0),
    10000,
  );
  for (const run of runs) assert.equal(run.cause, run.id - 1);
});

test('work that was queued before recording has a name and no cause', () => {
  const events = evaluate(`
    setTimeout(function timed() {
      console.log(JSON.stringify([...recorder.stop().events()]));
    });
    process.nextTick(function ticked() {});
    (async function resumed() { await 0; })();
    const recorder = require('looptrace').start({ detail: 'tasks' });`);
  for (const name of ['ticked', 'resumed', 'timed'])
    assert.equal(named(events, name).cause, undefined, name);
});

test('a stack that overflows inside a promise hook can still be caught', () => {
  const work = workOf(`const deeper = () => { Promise.resolve().then(); deeper(); };
    try { deeper(); } catch { setImmediate(function survived() {}); }`);
  assert.equal(named(work, 'survived').queuedAt.line, 2);
});

test("a request has the name of the user's callback, on the step that calls it", () => {
  const work = workOf(`const [fs, crypto] = [require('node:fs'), require('node:crypto')];
    fs.stat('.', function onStat() {});
    fs.readFile(__filename, function onRead() {});
    fs.writeFile('out', 'x', function onWrite() {});
    crypto.hkdf('sha256', 'a', 'b', 'c', 8, function onKey() {});
    for (let i = 0; i < 20000; i++) crypto.randomBytes(1);`);
  const calls = work
    .filter(({ name }) => /^on[A-Z]/.test(name))
    .map(({ name, kind, location }) => `${location.line} ${kind} ${name}`);
  assert.deepEqual(calls.sort(), ['2 fs onStat', '3 fs onRead', '4 fs onWrite', '5 crypto onKey']);
});
