'use strict';
// `record(fn)` lasts until the function and its one-shot work are done, and no longer.

const assert = require('node:assert/strict');
const crypto = require('node:crypto');
const { once } = require('node:events');
const fs = require('node:fs');
const http = require('node:http');
const { test } = require('node:test');
const zlib = require('node:zlib');
const { mark, record, start, where } = require('../..');
const { runSource } = require('../support/run');

const FOREVER = 600_000;
const labels = (trace) => [...trace.marks()].map(({ label }) => label);

test('it waits for work that the work queued', async () => {
  const trace = await record(
    () => {
      setTimeout(
        () =>
          fs.readFile(__filename, async () => {
            await 0;
            setImmediate(() => process.nextTick(mark, 'last'));
          }),
        5,
      );
      mark('first');
    },
    { timeout: FOREVER },
  );
  assert.deepEqual(labels(trace), ['first', 'last']);
  assert.equal(trace.detail, 'stacks');
  assert.equal(where(), null);
});

test('it waits at drains detail too, and records no tasks', async () => {
  const trace = await record(() => setTimeout(() => process.nextTick(mark, 'late'), 5), {
    detail: 'drains',
  });
  assert.deepEqual(labels(trace), ['late']);
  assert.equal(
    [...trace.events()].some(({ type }) => type === 'task'),
    false,
  );
});

test("it does not wait for intervals, unreferenced or cleared timers, or others' work", async () => {
  const others = setTimeout(() => {}, FOREVER);
  let interval;
  const trace = await record(
    () => {
      interval = setInterval(() => {}, FOREVER);
      setTimeout(() => {}, FOREVER).unref();
      const doomed = setTimeout(() => {}, FOREVER);
      setImmediate(() => clearTimeout(doomed));
      mark('only');
    },
    { timeout: FOREVER },
  );
  clearInterval(interval);
  clearTimeout(others);
  assert.deepEqual(labels(trace), ['only']);
});

test('a timeout or a signal ends it', async () => {
  const never = () => new Promise(() => mark('began'));
  assert.deepEqual(labels(await record(never, { timeout: '20ms' })), ['began']);
  const controller = new AbortController();
  const recording = record(never, { timeout: FOREVER, signal: controller.signal });
  controller.abort();
  assert.deepEqual(labels(await recording), ['began']);
});

test('a failure carries the trace', async () => {
  const error = new Error('boom');
  const fail = () => {
    setImmediate(mark, 'afterwards');
    throw error;
  };
  for (const fn of [fail, async () => fail()]) {
    await assert.rejects(record(fn), (thrown) => thrown === error);
    assert.deepEqual(labels(error.trace), ['afterwards']);
  }
  const wrapped = await record(() => Promise.reject('text')).catch((thrown) => thrown);
  assert.equal(wrapped.cause, 'text');
  assert.deepEqual(labels(wrapped.trace), []);
});

test('it works under fake timers, and lets the process exit', () => {
  const { stdout, status } = runSource(`
    require('node:test').mock.timers.enable();
    require('looptrace').record(async () => {}, { timeout: ${FOREVER} }).then((trace) => console.log(trace.detail));`);
  assert.equal(stdout, 'stacks\n');
  assert.equal(status, 0);
});

test('a recorder is disposable, and keeps its trace', () => {
  const recorder = start();
  mark('before');
  recorder[Symbol.dispose]();
  mark('after');
  assert.equal(where(), null);
  assert.deepEqual(labels(recorder.snapshot()), ['before']);
  assert.equal(recorder.stop(), recorder.snapshot());
});

test('it waits for zlib, http and fetch, and not for synchronous crypto', async () => {
  const server = http.createServer((_request, response) => setTimeout(() => response.end('x'), 20));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  const url = `http://127.0.0.1:${server.address().port}`;
  const works = {
    zlib: (done) => zlib.gzip('x', done),
    http: (done) => void http.get(url, (response) => response.resume().on('end', done)),
    fetch: (done) =>
      void fetch(url)
        .then((response) => response.text())
        .then(done),
    crypto: (done) => done(crypto.randomBytes(8)),
  };
  for (const [name, work] of Object.entries(works)) {
    const trace = await record(() => work(() => mark(name)), { timeout: FOREVER });
    assert.deepEqual(labels(trace), [name]);
  }
  server.close();
  server.closeAllConnections();
});

test('it follows a timer that is refreshed after it has fired', async () => {
  let runs = 0;
  const trace = await record(
    () => {
      const timer = setTimeout(() => {
        mark(`run ${++runs}`);
        if (runs === 1) setImmediate(() => timer.refresh());
      }, 1);
    },
    { timeout: FOREVER },
  );
  assert.deepEqual(labels(trace), ['run 1', 'run 2']);
});
