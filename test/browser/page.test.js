'use strict';
// Stepping, zooming and what the page says of a trace.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const looptrace = require('../..');
const { cli, scratch } = require('../support/run');
const { HOSTILE, HOSTILE_NAMES, ROUNDS, traced } = require('../support/samples');
const {
  boxOf,
  chooseNextThread,
  click,
  fact,
  find,
  names,
  picture,
  search,
  selected,
  span,
  text,
  texts,
  until,
  withPage,
} = require('./driver');

async function state(page) {
  const queues = ['ticks', 'microtasks', 'timers'].map((name) => names(page, `#queue-${name}`));
  return [await selected(page), ...(await Promise.all(queues))];
}

const rounds = traced(ROUNDS).file;

test('stepping through a drain shows what waits in each queue', () =>
  withPage([rounds], async (page) => {
    await click(page, '#run .ticks');
    const states = [await state(page)];
    for (let step = 0; step < 5; step++) {
      await page.keyboard.press('ArrowRight');
      states.push(await state(page));
    }
    assert.deepEqual(states, [
      ['1 tick', ['flush'], ['save', 'audit'], ['retry']],
      ['flush', [], ['save', 'audit'], ['retry']],
      ['save', ['notify'], ['audit'], ['retry']],
      ['audit', ['notify'], [], ['retry']],
      ['notify', [], [], ['retry']],
      ['retry', [], [], []],
    ]);
    await page.keyboard.press('ArrowLeft');
    assert.equal(await selected(page), 'notify');
    assert.equal(await fact(page, 'Queued at'), 'app.js:5');
    assert.equal(await fact(page, 'Where'), 'iteration 1 › check › ticks');
    await click(page, '#details .row', 'save');
    assert.equal(await text(page, '#queue-ticks .tag'), 'new');
    await page.keyboard.press('c');
    assert.equal(await selected(page), 'batch');
  }));

test('at each step of a random program, the queues are those that the program itself kept', () => {
  const { file, cwd } = traced(`let seed = 7;
    const random = (limit) => (seed = (seed * 48271) % 2147483647) % limit;
    const ways = [
      ['ticks', process.nextTick],
      ['microtasks', queueMicrotask],
      ['microtasks', (task) => Promise.resolve().then(task)],
      ['immediates', setImmediate],
    ];
    const waiting = { ticks: [], microtasks: [], immediates: [] };
    const truth = [];
    let made = 0;
    function run(name, children) {
      for (; children > 0 && made < 60; children--) {
        const [queue, defer] = ways[random(ways.length)];
        const child = 't' + made++;
        waiting[queue].push(child);
        defer(eval(\`(function \${child}() { waiting[queue].shift(); run(child, random(4)); })\`));
      }
      truth.push([name, ...Object.values(waiting).map((names) => [names.length, ...names.slice(0, 6)])]);
    }
    run('script', 5);
    process.on('exit', () => require('node:fs').writeFileSync('truth', JSON.stringify(truth)));`);
  const truth = JSON.parse(fs.readFileSync(path.join(cwd, 'truth'), 'utf8'));
  assert.equal(truth.length, 61);
  return withPage([file], async (page) => {
    await find(page, 'script');
    const shown = await page.evaluate((steps) => {
      const texts = (selector) =>
        [...document.querySelectorAll(selector)].map((e) => e.textContent);
      return Array.from({ length: steps }, () => {
        const queues = ['ticks', 'microtasks', 'immediates'].map((name) => [
          Number(texts(`#queue-${name} h4 .time`)),
          ...texts(`#queue-${name} .name`),
        ]);
        const state = [...texts('#details h3'), ...queues];
        document.querySelector('[data-action=next]').click();
        return state;
      });
    }, truth.length);
    assert.deepEqual(shown, truth);
  });
});

test('a chain waits one step at a time, and a batch all at once', () => {
  const { file } = traced(`setImmediate(function begin() {
    let left = 1000;
    process.nextTick(function link() { if (--left > 0) process.nextTick(link); });
    const item = () => {};
    for (let i = 0; i < 500; i++) queueMicrotask(item);
  });`);
  return withPage([file], async (page) => {
    await click(page, '#run .callback', 'begin');
    assert.equal(await text(page, '#queue-ticks h4 .time'), '1');
    assert.equal(await text(page, '#queue-microtasks h4 .time'), '500');
  });
});

test('a starved process opens on its finding, with the timer that never ran', () => {
  const { file } = traced(
    `setTimeout(function victim() {}, 1);
    let left = 200_000;
    (function spin() {
      if (--left === 0) process.kill(process.pid, 'SIGKILL');
      process.nextTick(spin);
    })();`,
    { detail: 'tasks' },
  );
  return withPage([file], async (page) => {
    assert.match(await selected(page), /^199,99\d ticks$/);
    assert.match(await fact(page, 'What'), /still running/);
    assert.equal(await text(page, '#queue-timers .row'), 'victimapp.js:1never ran');
  });
});

test('the keys, the wheel and the overview zoom, and a click selects', () =>
  withPage([rounds], async (page) => {
    const [whole, wholePicture] = [await span(page), await picture(page)];
    await page.keyboard.press('w');
    assert.ok(Math.abs((await span(page)) / whole - 0.5) < 0.01);
    assert.notEqual(await picture(page), wholePicture);
    await page.hover('#timeline');
    const range = await text(page, '#range');
    await page.mouse.wheel({ deltaY: -400 });
    await until(page, (old) => document.querySelector('#range').textContent !== old, range);
    assert.ok((await span(page)) < whole / 4);
    await click(page, 'nav button', 'Whole');
    assert.equal(await picture(page), wholePicture);

    const strip = await boxOf(page, '#overview');
    await page.mouse.move(strip.x + strip.width / 4, strip.y + 20);
    await page.mouse.down();
    await page.mouse.move(strip.x + strip.width / 2, strip.y + 20, { steps: 3 });
    await page.mouse.up();
    assert.ok(Math.abs((await span(page)) / whole - 0.25) < 0.01);

    await click(page, '#run .callback', 'batch');
    await page.keyboard.press('f');
    await page.keyboard.press('Escape');
    const lane = await boxOf(page, '#lanes div', 'callback');
    await page.mouse.click(strip.x + strip.width / 2, lane.y + lane.height / 2);
    assert.equal(await selected(page), 'batch');
    assert.equal(await text(page, '#queue-ticks .name'), 'flush');
  }));

test('search finds marks, functions and lines, and Enter goes round them', () =>
  withPage([rounds], async (page) => {
    await search(page, 'NOTIF');
    assert.deepEqual(await names(page, '#matches'), ['notify', 'notified']);
    const visited = [];
    for (let press = 0; press < 3; press++) {
      await page.keyboard.press('Enter');
      visited.push(await selected(page));
    }
    assert.deepEqual(visited, ['notify', 'notified', 'notify']);
    await search(page, 'app.js:9');
    assert.deepEqual(await names(page, '#matches'), ['retry', 'retried']);
    await search(page, '.*');
    assert.equal(await text(page, '#matches h2'), '0 matches');
  }));

test('a finding leads to its task, and hostile names stay text', () =>
  withPage([traced(HOSTILE_NAMES, { name: '<img src=y>.js' }).file], async (page) => {
    await page.keyboard.press('Escape');
    await click(page, 'a.finding', '</script><img');
    assert.match(await selected(page), /^<\/script><img src=x onerror=alert\(1\)>/);
    assert.equal(await fact(page, 'Queued at'), '<img src=y>.js:9');
    assert.deepEqual(await names(page, '#run .mark'), [HOSTILE]);
    assert.equal(await page.title(), '<img src=y>.js · looptrace');
    assert.deepEqual(await texts(page, 'img'), []);
  }));

test('it follows the colour scheme', async () => {
  const looks = { light: [], dark: [] };
  for (const [scheme, seen] of Object.entries(looks)) {
    const look = async (page) =>
      seen.push([
        await page.$eval('body', (body) => getComputedStyle(body).backgroundColor),
        await picture(page),
      ]);
    await withPage([rounds], look, { isDark: scheme === 'dark' });
  }
  for (const [browser, [background, timeline]] of looks.light.entries()) {
    assert.notEqual(looks.dark[browser][0], background);
    assert.notEqual(looks.dark[browser][1], timeline);
  }
});

test('a folder gives a choice of threads', () => {
  const { folder } = traced(`const { Worker, isMainThread } = require('node:worker_threads');
    if (isMainThread) new Worker(__filename);
    else require('looptrace').mark('in the worker');`);
  return withPage([folder], async (page) => {
    await chooseNextThread(page);
    await find(page, 'in the worker');
    assert.equal(await selected(page), 'in the worker');
  });
});

test('without tasks it steps through drains, and says what would show more', () =>
  withPage([traced(ROUNDS, { detail: 'drains' }).file], async (page) => {
    await find(page, 'flushed');
    await page.keyboard.press('ArrowRight');
    assert.equal(await selected(page), '2 microtasks');
    assert.match(await text(page, '#queues'), /record with detail “tasks”/);
  }));

test('a slice with nothing in it still opens', () =>
  withPage([rounds, '--from', '1h'], async (page) => {
    for (const key of ['ArrowRight', 'w', 'f', 'c', '0']) await page.keyboard.press(key);
    assert.match(await text(page, '#run'), /Nothing/);
  }));

const MANY_MARKS = `const { mark } = require('looptrace');
  let round = 0;
  (function next() {
    for (let i = 0; i < 100; i++) mark(('round ' + round + '.' + i + ' ').padEnd(1000, '.'));
    if (++round < 120) setImmediate(next);
  })();`;

test('it holds all of a full default ring', () => {
  const { file } = traced(MANY_MARKS);
  const { length } = [...looptrace.load(file).marks()];
  return withPage([file], async (page) => {
    assert.match(await text(page, '#notices'), /^The ring was full, and dropped/);
    await search(page, 'round');
    assert.equal(await text(page, '#matches h2'), `${length.toLocaleString('en-US')} matches`);
  });
});

test('it says so when it holds only part of a larger trace', async () => {
  const { file } = traced(MANY_MARKS, { env: { LOOPTRACE_BUFFER: '16MB' } });
  const matchesOf = async (page, query) => {
    await search(page, query);
    return text(page, '#matches h2');
  };
  await withPage([file], async (page, html) => {
    assert.match(await text(page, '#notices'), /^This page shows only part of the trace/);
    assert.equal(await matchesOf(page, 'round 119.'), '100 matches');
    assert.equal(await matchesOf(page, 'round 1.'), '0 matches');
    assert.ok(fs.statSync(html).size < 500_000);
  });
  await withPage([file, '--iteration', '0-5'], async (page) => {
    assert.equal(await text(page, '#notices'), '');
    assert.equal(await matchesOf(page, 'round 1.'), '100 matches');
  });
});

test('a callback says which one it raced', () => {
  const { file } = traced(`const fs = require('node:fs');
    fs.stat('.', function statted() {});
    fs.access('.', function accessed() {});`);
  return withPage([file], async (page) => {
    const rivals = [];
    for (const name of ['statted', 'accessed']) {
      await find(page, name);
      const rival = await fact(page, 'Races with');
      if (rival) rivals.push(rival);
    }
    assert.equal(rivals.length, 1);
    assert.match(rivals[0], /statted|accessed/);
  });
});

test('a killed process says so, with what it was waiting for', async () => {
  const cwd = scratch({
    'app.js': "setInterval(function poll() {}, 9000); process.kill(process.pid, 'SIGKILL');",
  });
  cli(['app.js'], { cwd });
  await withPage([path.join(cwd, '.looptrace')], async (page) => {
    assert.match(await text(page, '#ending'), /killed by SIGKILL.*interval poll .*app\.js:1/);
    assert.doesNotMatch(await text(page, '#findings'), /Nothing looks wrong/);
    assert.match(await fact(page, 'What'), /still running when the trace ends/);
    assert.equal(await text(page, '#queue-timers .row'), 'pollapp.js:1never ran');
    await search(page, 'sigkill');
    assert.match(await text(page, '#matches'), /^1 match.*killed by SIGKILL/);
  });
});

test('R lists the request that the selection is part of, and no other', async () => {
  const cwd = scratch();
  cli([path.join(__dirname, '../../docs/examples/bank.js')], { cwd });
  await withPage([path.join(cwd, '.looptrace')], async (page) => {
    await find(page, 'a7 has');
    await page.keyboard.press('r');
    const listed = await names(page, '#matches');
    assert.deepEqual(
      listed.filter((name) => / has |redit$/.test(name)),
      ['onCredit', 'credit', 'credit', 'onCredit', 'a7 has 107'],
    );
  });
});
