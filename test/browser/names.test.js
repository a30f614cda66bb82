'use strict';
// What the page calls threads, modules, and the steps that run none of the user's code.

const assert = require('node:assert/strict');
const path = require('node:path');
const { test } = require('node:test');
const { cli, scratch } = require('../support/run');
const { traced } = require('../support/samples');
const { click, fact, find, names, search, selected, text, texts, withPage } = require('./driver');

function folderOf(files) {
  const cwd = scratch(files);
  cli([Object.keys(files)[0]], { cwd });
  return path.join(cwd, '.looptrace');
}

test('a worker is named by its file and name, and a child by its script and parent', () => {
  const folder = folderOf({
    'app.js': `new (require('node:worker_threads').Worker)('./resize.js', { name: 'thumbs' });
      require('node:child_process').fork('./job.js');`,
    'resize.js': 'setImmediate(function shrink() {});',
    'job.js': '',
  });
  return withPage([folder], async (page) => {
    const titles = await texts(page, '#threads option');
    assert.deepEqual(titles.map((title) => title.replace(/, pid \d+| \(.*/g, '')).sort(), [
      'app.js',
      'job.js, child of app.js',
      'resize.js, worker 1 "thumbs"',
    ]);
    await search(page, 'thumbs');
    assert.match(await text(page, '#matches h4'), /^resize\.js/);
    await find(page, 'shrink');
    await page.keyboard.press('c');
    assert.deepEqual([await text(page, '#title'), await selected(page)], ['resize.js', 'script']);
    assert.doesNotMatch(await fact(page, 'What'), /Node’s own/);
  });
});

test("the body of an ES module is the user's script", () => {
  const folder = folderOf({
    'app.mjs': 'setTimeout(function later() {}, 1); await null;',
  });
  return withPage([folder], async (page) => {
    await find(page, 'later');
    await page.keyboard.press('c');
    assert.equal(await selected(page), 'top level of app.mjs');
    assert.equal(await fact(page, 'What'), 'script: the body of an ES module');
    await click(page, '#internal');
    assert.equal((await names(page, '#run .microtask'))[0], 'top level of app.mjs');
  });
});

test('the steps in which one promise follows another are shown and explained', () => {
  const { file } = traced(`async function wrap() { return Promise.resolve(); }
    setImmediate(function begin() { wrap().then(function got() {}); });`);
  return withPage([file], async (page) => {
    await click(page, '#internal');
    await find(page, 'begin');
    assert.deepEqual(await names(page, '#queue-microtasks'), ['promise adoption']);
    for (const step of [/^1 of 2: the promise of app\.js:\d was/, /^2 of 2: .* app\.js:\d does$/]) {
      await page.keyboard.press('ArrowRight');
      assert.equal(await selected(page), 'promise adoption');
      assert.match(await fact(page, 'Step'), step);
    }
    await search(page, 'subscribes   to it');
    assert.deepEqual(await names(page, '#matches'), ['promise adoption']);
  });
});
