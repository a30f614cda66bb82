'use strict';
// Slices, holes, what a finding selects, and what is known at `drains` detail.

const assert = require('node:assert/strict');
const path = require('node:path');
const { test } = require('node:test');
const looptrace = require('../..');
const { capture, loadedService } = require('../capture/support');
const { traced } = require('../support/samples');
const { click, fact, find, names, reload, selected, span, text, withPage } = require('./driver');

const SPIN =
  'const spin = (ms) => { for (const end = performance.now() + ms; performance.now() < end; ); };';

test('a slice reports its own length, and opens zoomed to it', async () => {
  const { file } = traced(`${SPIN}
    setTimeout(() => setImmediate(function middle() {
      spin(20);
      setImmediate(() => setImmediate(() => setTimeout(() => {}, 300)));
    }), 300);`);
  const events = [...looptrace.load(file).events()];
  const { iteration, start } = events.find(({ name, fn }) => (fn?.name ?? name) === 'middle');
  const phases = events.filter((event) => event.type === 'phase' && event.iteration === iteration);
  for (const [flags, length] of [
    [['--iteration', String(iteration)], phases.at(-1).end - phases[0].start],
    [['--from', `${Math.round(start)}ms`, '--to', `${Math.round(start) + 10}ms`], 10],
  ]) {
    await withPage([file, ...flags], async (page) => {
      const [, reported] = /^a slice of ([\d.]+) ms/.exec(await text(page, '#facts'));
      for (const shown of [Number(reported), await span(page)])
        assert.ok(Math.abs(shown / length - 1) < 0.02, `${shown} ms, not ${length}`);
    });
  }
});

test('a hole in a chain is marked, and a cause that was lost leads to it', () => {
  const { file } = traced(
    `let left = 100_000;
    function ping() { if (--left > 0) process.nextTick(pong); }
    function pong() { process.nextTick(ping); }
    setImmediate(function begin() { setTimeout(function victim() {}, 1); ping(); });`,
    { detail: 'tasks', env: { LOOPTRACE_BUFFER: '256KB' } },
  );
  return withPage([file], async (page) => {
    assert.match(await text(page, '#notices'), /There is a hole from .* overwrote [\d,]+ events/);
    assert.match(await text(page, '#lanes'), /hole$/);
    await find(page, 'a hole');
    const hole = await selected(page);
    assert.match(hole, /^[\d,]+ events overwritten$/);
    assert.deepEqual(await names(page, '#run .hole'), [hole]);
    assert.match(await text(page, '#queues'), /work that ran in the hole/);
    await page.keyboard.press('ArrowRight');
    assert.match(await selected(page), /^p[io]ng$/);
    await page.keyboard.press('c');
    assert.equal(await selected(page), hole);
  });
});

test('a finding selects its chain, of one drain or of many', () => {
  const { file } = traced(`${SPIN}
    let left;
    function tick() { spin(0.2); if (--left > 0) process.nextTick(tick); }
    function ping() { spin(0.2); if (--left > 0) queueMicrotask(() => process.nextTick(ping)); }
    const starve = (chain, next) => { left = 301; setTimeout(next, 1); chain(); };
    setImmediate(starve, tick, () => setImmediate(starve, ping, () => {}));`);
  return withPage([file], async (page) => {
    await click(page, '#findings a', '(tick,');
    assert.equal(await selected(page), '300 ticks');
    await click(page, '#findings a', 'in turn');
    assert.equal(await page.evaluate(() => document.activeElement.id), 'timeline');
    assert.deepEqual(
      [await fact(page, 'What'), await selected(page)],
      ['chain', '300 ticks + 300 microtasks'],
    );
    await reload(page);
    assert.equal(await fact(page, 'What'), 'chain');
    await page.keyboard.press('f');
    assert.ok((await span(page)) > 60);
    await find(page, 'in turn');
    assert.match(await text(page, '#matches a.finding'), /^starvation/);
  });
});

test('a finding selects its slow turn', () => {
  const { file } = traced(
    `${SPIN}
    setTimeout(() => {
      spin(45);
      process.nextTick(spin, 45);
      queueMicrotask(() => spin(45));
      queueMicrotask(() => process.nextTick(spin, 45));
    }, 20);`,
    { detail: 'drains' },
  );
  return withPage([file], async (page) => {
    await click(page, '#findings a', 'with 2 ticks');
    assert.deepEqual(
      [await fact(page, 'What'), await selected(page)],
      ['slow turn', 'timer + 2 ticks + 2 microtasks'],
    );
  });
});

test('without tasks, callbacks have kinds and collections the size of the heap', () => {
  const { file } = traced(
    `setTimeout(() => setImmediate(() => {
      require('node:v8').setFlagsFromString('--expose-gc');
      require('node:vm').runInNewContext('gc')();
      const { port1 } = new MessageChannel();
      port1.on('close', () => {}).close();
    }), 1);`,
    { detail: 'drains' },
  );
  const { heap } = [...looptrace.load(file).events()].find(
    ({ type, name }) => type === 'gc' && name === 'major',
  );
  const size = `${Number((heap / 2 ** 20).toFixed(1))} MiB`;
  return withPage([file], async (page) => {
    const callbacks = await names(page, '#run .callback');
    for (const kind of ['timer', 'immediate', 'close callback'])
      assert.ok(callbacks.includes(kind), kind);
    await find(page, 'major GC');
    assert.equal(await fact(page, 'Heap after'), size);
    assert.equal(await text(page, '#matches .place'), `heap ${size}`);
  });
});

test("the callback that serves a capture is looptrace's, not Node's", async () => {
  await using service = await loadedService({ isIdle: true, env: { LOOPTRACE_DETAIL: 'drains' } });
  await capture(service, '--for', '50ms').done;
  const ring = path.join(service.cwd, 'ring.looptrace');
  service.ring().save(ring);
  await withPage([ring], async (page) => {
    await find(page, 'of looptrace');
    assert.equal(await fact(page, 'What'), "callback of looptrace's");
  });
});
