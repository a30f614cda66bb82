'use strict';
// Causes, search, focus and reloading, and lists that must stay legible.

const assert = require('node:assert/strict');
const path = require('node:path');
const { test } = require('node:test');
const { cli, scratch } = require('../support/run');
const { ROUNDS, traced } = require('../support/samples');
const {
  chooseNextThread,
  click,
  fact,
  find,
  names,
  reload,
  search,
  selected,
  text,
  texts,
  until,
  withPage,
} = require('./driver');

const rounds = traced(ROUNDS).file;
const threads = traced(`const { Worker, isMainThread } = require('node:worker_threads');
  const { mark } = require('looptrace');
  if (isMainThread) new Worker(__filename).on('exit', () => mark('parcel sent'));
  else setImmediate(function unpack() { mark('parcel opened'); mark('only here'); });`).folder;

const focused = (page) => page.evaluate(() => document.activeElement.id);
const shownThread = (page) => page.$eval('#threads', (picker) => picker.selectedIndex);

test('Cause leads from a console line back to the script, and from a drain to what filled it', () => {
  const cwd = scratch({
    'app.js': `setTimeout(function later() {
      process.nextTick(function speak() { console.log('hello there'); });
    });`,
  });
  cli(['app.js'], { cwd });
  return withPage([path.join(cwd, '.looptrace')], async (page) => {
    await find(page, 'hello there');
    assert.match(await fact(page, 'Cause'), /^speak/);
    const chain = [];
    for (let press = 0; press < 3; press++) {
      await click(page, 'nav button', 'Cause');
      chain.push(await selected(page));
    }
    assert.deepEqual(chain, ['speak', 'later', 'script']);
    assert.ok(await page.$('#cause:disabled'));
    await click(page, '#run .ticks');
    await page.keyboard.press('c');
    assert.equal(await selected(page), 'later');
  });
});

test('search covers every thread, by Enter and by a click', () =>
  withPage([threads], async (page) => {
    await search(page, 'parcel');
    assert.equal(await text(page, '#matches h2'), '2 matches');
    assert.equal((await texts(page, '#matches h4')).length, 2);
    const visited = [];
    for (let press = 0; press < 3; press++) {
      await page.keyboard.press('Enter');
      visited.push(`${await shownThread(page)} ${await selected(page)}`);
    }
    assert.deepEqual(visited, ['0 parcel sent', '1 parcel opened', '0 parcel sent']);
    await search(page, 'only here');
    await click(page, '#matches .row');
    assert.deepEqual([await shownThread(page), await selected(page)], [1, 'only here']);
  }));

test('search finds the words that the page shows', () =>
  withPage([rounds], async (page) => {
    for (const [query, name] of [
      ['30 ms timer', 'retry'],
      ['promise reaction', 'save'],
      ['immediate', 'batch'],
      ['2 microtasks', '2 microtasks'],
      ['script', 'script'],
      ['iteration 1', 'check'],
      ['slept', 'poll'],
      ['outside the loop', 'main'],
      ['flush app.js:8', 'flush'],
      ['queued at app.js:8', 'flush'],
      ['defined at', 'retry'],
    ]) {
      await search(page, query);
      assert.ok((await names(page, '#matches')).includes(name), query);
    }
  }));

test('search says why it found nothing', () =>
  withPage([traced(ROUNDS, { detail: 'drains' }).file, '--iteration', '1'], async (page) => {
    await search(page, 'batch.*');
    assert.match(
      await text(page, '#matches'),
      /^0 matches.*not as a pattern.*“drains” records no names.*no console lines.*only part of the trace/,
    );
  }));

for (const [width, height] of [
  [700, 500],
  [1280, 700],
]) {
  test(`the matches are in sight in a window of ${width} by ${height}`, () =>
    withPage(
      [rounds],
      async (page) => {
        await search(page, 'notif');
        await page.keyboard.press('Enter');
        const inSight = await page.$$eval('#matches .row', (rows) =>
          rows.map((row) => {
            const { x, bottom } = row.getBoundingClientRect();
            return row.contains(document.elementFromPoint(x + 20, bottom - 2));
          }),
        );
        assert.deepEqual(inSight, [true, true]);
        assert.ok(await page.evaluate(() => document.documentElement.scrollWidth <= innerWidth));
      },
      { width, height },
    ));
}

test('after a choice of thread or row, the keys act on the timeline', () =>
  withPage([threads], async (page) => {
    await chooseNextThread(page);
    assert.equal(await focused(page), 'timeline');
    await find(page, 'only here');
    assert.equal(await focused(page), 'timeline');
    for (const list of ['#longest', '#matches', '#details', '#run']) {
      await click(page, `${list} .row`);
      assert.equal(await focused(page), 'timeline', list);
    }
  }));

test('a reload keeps the thread, the selection and the zoom', () =>
  withPage([threads], async (page) => {
    await find(page, 'only here');
    await page.keyboard.press('c');
    const [range] = (await text(page, '#range')).split(' from ');
    await reload(page);
    assert.deepEqual([await shownThread(page), await selected(page)], [1, 'unpack']);
    assert.equal((await text(page, '#range')).split(' from ')[0], range);

    await page.evaluate(() => history.replaceState(null, '', '#thread=other&event=1e99&to=x'));
    await page.reload();
    await page.waitForSelector('body[data-ready]');
    assert.equal(await shownThread(page), 0);
  }));

test('a queue shows each line number, and "and N more" opens', () => {
  const { file } = traced(
    `${'\n'.repeat(1233)}for (let i = 0; i < 10; i++)
      setImmediate(function aFunctionWhoseNameIsMuchLongerThanItsBoxIsWide() {});`,
    { name: 'services/billing/invoices/reconcile-monthly-statements.js' },
  );
  return withPage(
    [file],
    async (page) => {
      await find(page, 'script');
      await click(page, '#queue-immediates .more', 'and 4 more');
      const lines = await page.$$eval('#queue-immediates .line', (all) =>
        all.map((line) => {
          const [own, box] = [line, line.closest('.queue')].map((e) => e.getBoundingClientRect());
          return own.right <= box.right && line.scrollWidth <= line.clientWidth && line.textContent;
        }),
      );
      assert.deepEqual(lines, Array(10).fill(':1235'));
      assert.deepEqual(await texts(page, '#queue-immediates .more'), []);
    },
    { width: 900 },
  );
});

test('a refreshed timer is listed from when it was first set', () => {
  const { file } = traced(`const idle = setTimeout(function idle() {}, 20);
    const never = setTimeout(function never() {}, 90_000).unref();
    process.nextTick(function before() {
      process.nextTick(function touch() { idle.refresh(); never.refresh(); });
    });
    let runs = 0;
    setTimeout(function again() { if (++runs < 3) this.refresh(); }, 10);`);
  return withPage([file], async (page) => {
    for (const step of ['script', 'before', 'touch']) {
      await click(page, '#run .row', step);
      assert.deepEqual(
        (await names(page, '#queue-timers')).sort(),
        ['again', 'idle', 'never'],
        step,
      );
    }
    await click(page, '#queue-timers .row', 'idle');
    assert.match(await fact(page, 'Cause'), /^touch/);
    assert.equal(await fact(page, 'First set by'), 'script');
  });
});

test('right-to-left text reads one way everywhere, and turns nothing else', () => {
  const { file } = traced(`const { mark } = require('looptrace');
    mark('שלום world!');
    mark('\\u202egnp.exe');`);
  return withPage([file], async (page) => {
    await page.evaluate(() => {
      const { fillText } = CanvasRenderingContext2D.prototype;
      globalThis.painted = [];
      CanvasRenderingContext2D.prototype.fillText = function (label, ...rest) {
        globalThis.painted.push(label);
        fillText.call(this, label, ...rest);
      };
    });
    await find(page, 'world');
    const firstIsRightmost = await page.$$eval(
      '#matches .name, #run [aria-current] .name, h3 bdi',
      (all) =>
        all.map(({ firstChild }) => {
          const [first, last] = [0, firstChild.length - 1].map((at) => {
            const range = new Range();
            range.setStart(firstChild, at);
            range.setEnd(firstChild, at + 1);
            return range.getBoundingClientRect().x;
          });
          return first > last;
        }),
    );
    assert.deepEqual(firstIsRightmost, [true, true, true]);
    assert.equal((await names(page, '#run .mark'))[1], '\\u202egnp.exe');
    await find(page, 'gnp');
    await page.keyboard.press('f');
    await until(page, () => globalThis.painted.includes('\u2068\\u202egnp.exe\u2069'));
  });
});
