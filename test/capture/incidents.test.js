'use strict';
// Five incidents on a loaded server, each answered from the default recorder's file or a capture.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const http = require('node:http');
const { test } = require('node:test');
const { CLI, cli, startNode, traceFiles } = require('../support/run');
const { CONNECTIONS, SERVICE, capture, lineOf, loadedService } = require('./support');

const placeOf = ({ location }) => [location.file, location.line];

test('a spike is named by its function and line, and nothing is printed', async () => {
  await using service = await loadedService();
  await service.get('/spike');
  await service.get('/');
  const spike = service
    .ring()
    .findings()
    .find(({ message }) => message.includes('scoreRow'));
  assert.equal(spike.kind, 'blocking');
  assert.deepEqual(placeOf(spike), [SERVICE, lineOf('the spike')]);
  assert.match(spike.message, /\d+ microtasks, held the loop for [\d,]+ ms, .*under report/);
  assert(spike.end - spike.start >= 400);
  service.child.kill('SIGKILL');
  const { stderr } = await service.done;
  // A machine may be slow enough to make a stall of it.
  if (spike.end - spike.start < 1000) assert.equal(stderr, '');
});

test('a crash leaves its class, code and stack, and not its message', async () => {
  await using service = await loadedService();
  await service.get('/crash').catch(() => {});
  await service.done;
  const { ending } = service.ring();
  assert.deepEqual([ending.how, ending.error], ['error', 'Error [ENOENT]']);
  assert.deepEqual(placeOf(ending), [SERVICE, lineOf('the crash')]);
  const [file] = traceFiles(`${service.cwd}/traces`);
  assert.match(cli(['show', file]).stdout, /uncaught error at .*: Error \[ENOENT\]\n +at .*flush/);
  assert(!fs.readFileSync(file).includes('secret-4711'));
});

test('heap exhaustion is named as the likely cause', async () => {
  await using service = await loadedService({ flags: ['--max-old-space-size=48'] });
  await service.get('/leak');
  assert.match((await service.done).stderr, /heap out of memory/);
  const trace = service.ring();
  assert.equal(trace.ending.heap.limit, 48 * 2 ** 20);
  assert.match(trace.format(), /ran out of heap: .* the limit is 48 MiB[\s\S]*for lack of heap/);
  const sizes = trace
    .events()
    .filter(({ type }) => type === 'gc')
    .map(({ heap }) => heap)
    .toArray();
  assert(sizes.at(-1) > sizes[0] && sizes[0] > 2 ** 20);
});

test('a hang is named while it lasts, and a capture says why it gets no answer', async () => {
  await using service = await loadedService();
  service.get('/hang').catch(() => {});
  await service.printed(/the loop has stalled/, 'stderr');
  const { status, stderr } = await capture(service).done;
  assert.equal(status, 2);
  const place = `retry \\(service.js:(${lineOf('the hang')}|${lineOf('the hang') - 1})\\)`;
  assert.match(stderr, new RegExp(`did not answer in 4 s; its loop is stuck: .*${place}`));
  const { stdout } = await startNode([CLI, 'pending', 'traces'], { cwd: service.cwd }).done;
  assert.match(stdout, new RegExp(`^! .*${place}.*\nstill running`, 'm'));
  service.child.kill('SIGKILL');
  await service.done;
  assert.equal(service.ring().ending.heap, undefined);
});

test('an ordering question is answered by a capture, on connections that were open', async () => {
  await using service = await loadedService();
  const [ann, bob] = [0, 1].map(() => new http.Agent({ keepAlive: true }));
  await Promise.all([service.get('/', ann), service.get('/', bob)]);
  const run = capture(service, '--for', '1 min');
  await run.begun();
  await Promise.all([service.get('/credit/ann', ann), service.get('/credit/bob', bob)]);
  run.child.kill('SIGINT');
  const trace = await run.trace();
  for (const agent of [ann, bob]) agent.destroy();

  assert.deepEqual([trace.detail, trace.ending.how], ['stacks', 'stopped']);
  const { verdict, explanation } = trace.why('ann wrote', 'bob wrote');
  assert.equal(verdict, 'race', explanation);
  assert.match(explanation, /is of the request #\d+ to credit .* of the request #\d+ to credit/);
  assert.deepEqual(
    Array.from(trace.follow('ann wrote').marks(), ({ label }) => label),
    ['ann wrote'],
  );
  assert.match(
    trace.follow('bob wrote').format(),
    new RegExp(`waits .* at service.js:${lineOf('the wait')}`),
  );
  const { imageOf } = require('../../lib/trace/trace');
  const image = imageOf(trace);
  const sockets = new Set();
  for (let chunk = 0; chunk < image.facts.chunks; chunk++)
    for (const { kind, ticket } of image.rowsOf(image.cellsOfChunk(chunk, ['callback'])))
      if (kind === 'http') sockets.add(ticket);
  assert.equal(sockets.size, CONNECTIONS + 2);
  assert.equal(service.counts.lost, 0);
});

test('a request that gets no answer is listed, followed and pending in a capture', async () => {
  await using service = await loadedService({ isIdle: true });
  const run = capture(service, '--for', '1m', '--console');
  await run.begun();
  service.get('/deadlock').catch(() => {});
  await service.printed(/locking/);
  run.child.kill('SIGINT');
  const trace = await run.trace();
  assert.match(trace.format(), /GET \/deadlock #\d+ no answer/);
  for (const title of ['GET /deadlock', '/deadlock'])
    assert.match(trace.follow(title).format(), /^GET \/deadlock #\d+ had no answer/);
  const pending = trace.pending();
  assert.equal(pending.find(({ kind }) => kind === 'await').queuedAt.line, lineOf('the deadlock'));
  assert.ok(pending.some(({ kind }) => kind === 'server'));
});
