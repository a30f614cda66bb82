'use strict';
// One HTML file that needs nothing else: the files of page/, and the traces, packed.

const { createHash } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const { deflateSync } = require('node:zlib');
const { Flag, KINDS, PHASES } = require('../runtime/native');
const { attachJobs } = require('../trace/jobs');
const { TOP_LEVEL } = require('../trace/kinds');
const { imageOf } = require('../trace/trace');
const { capFor } = require('./budget');
const { defuse } = require('./json');
const { endingLines } = require('./pending');
const { racesAmong } = require('./races');
const {
  NOUNS,
  explainAdoption,
  lineOf,
  nameOf,
  painter,
  safe,
  shortPath,
  titleOfThread,
} = require('./words');

const native = /** @type {import('./outputs').Outputs} */ (require('../runtime/native').native);

const PAGE = path.join(__dirname, '../page');
// Bytes of records. A browser opens a default ring at once, and the file can still be attached.
const THREAD_BUDGET = 8 * 1024 * 1024;
const PAGE_BUDGET = 4 * THREAD_BUDGET;
const ROWS_JUDGED = 300;
const LINES_OF_ENDING = 1000;

/**
 * @param {import('..').Trace} trace
 * @param {number} budget
 * @returns {import('../page/data').Thread}
 */
function threadOf(trace, budget) {
  const image = imageOf(trace);
  const { cwd, script, pid, threadId, node } = image.info;
  attachJobs(image);
  const { tables, sites, timers, ...clock } = native.packLanes(image.handle, budget);
  const firstSettings = new Map(timers.map((timer) => [timer.ticket, timer]));
  const { loads, start, end } = native.overview(image.handle);
  const overview = Uint8Array.from(loads, (share) => Math.min(Math.ceil(share * 255), 255));

  /** @type {Uint8Array[]} */
  const parts = [];
  let size = 0;
  /** @type {(bytes: Uint8Array) => import('../page/data').Range} */
  function keep(bytes) {
    parts.push(bytes);
    size += bytes.length;
    return [size - bytes.length, size];
  }
  /** @type {(id: number) => import('../page/data').Site} */
  function siteOf(id) {
    const site = native.siteOf(image.handle, id);
    if (site.name === TOP_LEVEL)
      return {
        name: nameOf({ kind: 'script', fn: site, site: undefined, delay: 0 }),
        place: '',
        isModule: true,
      };
    return { name: safe(site.name), place: site.file && lineOf(site, cwd) };
  }

  const { longest, findings, iterations } = trace.summary();
  const races = racesAmong(image, image.fold({ limit: ROWS_JUDGED }));
  return {
    script: shortPath(script, cwd) || 'node',
    title: titleOfThread(image.info),
    origin: titleOfThread({ ...image.info, script: '' }),
    pid,
    threadId,
    node: safe(node),
    detail: trace.detail,
    dropped: trace.dropped,
    damage: trace.damage,
    isSlice: image.isSlice || image.followed !== undefined,
    start,
    end,
    iterations,
    ...clock,
    findings: findings.map(({ kind, message, start, end, count }) => ({
      kind,
      message,
      start,
      end,
      count,
    })),
    how: trace.ending.how,
    foot: endingLines(image, painter(false), LINES_OF_ENDING).map((line) => line.trim()),
    longest: [...longest.callbacks, ...longest.drains].map((event) => ({
      type: event.type,
      start: event.start,
      end: event.end ?? end,
    })),
    leftovers: image
      .suspects()
      .filter(({ type, depth }) => type === 'queued' && depth === 0)
      .map((work) => {
        const { kind, fn, site = fn } = work;
        const { cause, queuedAt } = firstSettings.get(work.ticket) ?? work;
        const place = site?.file ? lineOf(site, cwd) : '';
        return { kind, cause, queuedAt, name: safe(fn?.name || NOUNS[kind]), place };
      }),
    races: Object.fromEntries(Array.from(races, ([row, rival]) => [row.id, rival.id])),
    sites: Object.fromEntries(sites.map((id) => [id, siteOf(id)])),
    overview: keep(overview),
    tables: tables.map(({ lane, rows, columns }) => {
      const used = Object.entries(columns).filter(([, bytes]) => bytes.length > 0);
      return {
        lane,
        rows,
        columns: Object.fromEntries(used.map(([n, bytes]) => [n, keep(bytes)])),
      };
    }),
    packed: deflateSync(Buffer.concat(parts), { level: 4 }).toString('base64'),
  };
}

/**
 * The most that one thread may take. Small traces leave what they do not need to the large ones.
 * @param {import('..').Trace[]} traces
 */
function budgetOf(traces) {
  const sizes = traces.map((trace) => native.windowSize(imageOf(trace).handle));
  return Math.min(capFor(sizes, PAGE_BUDGET), THREAD_BUDGET);
}

/** @param {string} name */
const read = (name) => fs.readFileSync(path.join(PAGE, name), 'utf8');

/** The page's CommonJS modules as one script. */
function bundle() {
  const own = fs.readdirSync(PAGE).filter((name) => name.endsWith('.js'));
  const modules = ['../bisect.js', ...own.sort().map((name) => `./${name}`)].map(
    (file) => `'${file.slice(0, -'.js'.length)}': (module) => {\n${read(file)}},\n`,
  );
  return `const modules = {\n${modules.join('')}};
const loaded = {};
function require(name) {
  if (!loaded[name]) modules[name]((loaded[name] = {}));
  return loaded[name].exports;
}
require('./main');`;
}

/** @param {string} text */
const hashOf = (text) => `'sha256-${createHash('sha256').update(text).digest('base64')}'`;

/** @param {import('..').Trace[]} traces */
function pageOf(traces) {
  const budget = budgetOf(traces);
  /** @type {import('../page/data').PageData} */
  const data = {
    phases: PHASES,
    kinds: KINDS,
    nouns: NOUNS,
    adoptions: [false, true].map((isSecond) => ({
      placed: explainAdoption(isSecond, '{place}'),
      unplaced: explainAdoption(isSecond, ''),
    })),
    flags: Flag,
    threads: traces.map((trace) => threadOf(trace, budget)),
  };
  const [style, script] = [read('style.css'), bundle()];
  const policy = `default-src 'none'; img-src data:; style-src ${hashOf(style)}; script-src ${hashOf(script)}`;
  // Without a `<`, no text of the user's can end the element that holds it.
  const json = defuse(JSON.stringify(data)).replaceAll('<', '\\u003c');
  /** @type {Record<string, string>} */
  const slots = {
    head: `<meta http-equiv="Content-Security-Policy" content="${policy}">\n<style>${style}</style>`,
    scripts: `<script type="application/json" id="data">${json}</script>\n<script>${script}</script>`,
  };
  return read('index.html').replace(/<!-- (head|scripts) -->/g, (_, name) => slots[name]);
}

module.exports = { pageOf };
