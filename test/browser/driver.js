'use strict';
// Opens the HTML page in every browser, and works it as a person would. No test may cause a console
// message or a request.

const assert = require('node:assert/strict');
const path = require('node:path');
const { after } = require('node:test');
const { pathToFileURL } = require('node:url');
const { BROWSERS, launch } = require('../support/browser');
const { cli, scratch } = require('../support/run');

const browsers = new Map();
after(() => Promise.all(browsers.values().map(async (browser) => (await browser).close())));

const until = (page, test, ...args) => page.waitForFunction(test, { timeout: 20_000 }, ...args);
const nextFrame = (page) => page.evaluate(() => new Promise(requestAnimationFrame));
const untilReady = (page) => until(page, () => performance.getEntriesByName('drawn').length > 0);

async function visit(name, file, use, { width = 1280, height = 800, isDark = false }) {
  const browser = await browsers.getOrInsertComputed(`${name} ${isDark}`, () =>
    launch(name, { isDark }),
  );
  const url = pathToFileURL(file).href;
  const page = await browser.newPage();
  const troubles = [];
  page.on('console', (message) => troubles.push(message.text()));
  page.on('pageerror', (error) => troubles.push(error.stack));
  page.on('request', (request) => {
    if (![url, 'data:,'].includes(request.url().split('#')[0])) troubles.push(request.url());
  });
  try {
    await page.setViewport({ width, height });
    await page.goto(url);
    await untilReady(page);
    await use(page, file);
    await nextFrame(page);
    assert.deepEqual(troubles, []);
  } catch (cause) {
    throw new Error([`it failed in ${name}`, ...troubles].join('\n'), { cause });
  } finally {
    await page.close();
  }
}

/** Exports a trace, and hands the page to `use` in each browser. */
async function withPage(args, use, options = {}) {
  const file = path.join(scratch(), 'page.html');
  const { status, stderr } = cli(['show', ...args, '--format', 'html', '-o', file]);
  assert.equal(status, 0, stderr);
  for (const name of BROWSERS) await visit(name, file, use, options);
}

const texts = (page, selector) =>
  page.evaluate((all) => [...document.querySelectorAll(all)].map((e) => e.textContent), selector);
const text = async (page, selector) => (await texts(page, selector))[0];
const names = (page, selector) => texts(page, `${selector} .name`);
const selected = (page) => text(page, '#details h3');
const picture = (page) => nextFrame(page).then(() => page.$eval('#timeline', (c) => c.toDataURL()));

/** A line of the selection's details. */
async function fact(page, key) {
  const lines = await texts(page, '#details dl > *');
  return lines.find((_, index) => index % 2 === 1 && lines[index - 1] === key);
}

/** Scrolls to the first element that has these words, and says where it is. */
const boxOf = (page, selector, words = '') =>
  page.evaluate(
    (all, wanted) => {
      const found = [...document.querySelectorAll(all)].find((e) => e.textContent.includes(wanted));
      if (!found) throw new Error(`no ${all} has "${wanted}"`);
      found.scrollIntoView({ block: 'center' });
      return found.getBoundingClientRect().toJSON();
    },
    selector,
    words,
  );

async function click(page, selector, words) {
  const { x, y, width, height } = await boxOf(page, selector, words);
  await page.mouse.click(x + width / 2, y + height / 2);
}

/** How many milliseconds the timeline shows. */
async function span(page) {
  const [amount, unit] = (await text(page, '#range')).split(' ');
  return Number(amount.replaceAll(',', '')) * { µs: 0.001, ms: 1, s: 1000 }[unit];
}

async function search(page, query) {
  await page.$eval('#search', (box) => {
    box.focus();
    box.select();
  });
  await page.keyboard.type(query);
  await until(page, () => !document.querySelector('#matches[aria-busy]'));
}

/** Selects the next match, and leaves the search box. */
async function find(page, query) {
  await page.keyboard.press('/');
  await search(page, query);
  await page.keyboard.press('Enter');
  await page.keyboard.press('Escape');
}

async function chooseNextThread(page) {
  const before = await page.evaluate(() => document.body.dataset.ready);
  await page.focus('#threads');
  await page.keyboard.press('ArrowDown');
  await until(page, (old) => document.body.dataset.ready !== old, before);
}

async function reload(page) {
  // The address follows the view after a pause.
  await page.evaluate(() => new Promise((resolve) => setTimeout(resolve, 150)));
  await page.reload();
  await untilReady(page);
}

module.exports = {
  boxOf,
  chooseNextThread,
  click,
  fact,
  find,
  names,
  picture,
  reload,
  search,
  selected,
  span,
  text,
  texts,
  until,
  withPage,
};
