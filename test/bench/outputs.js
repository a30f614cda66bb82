'use strict';
// node test/bench/outputs.js [DETAIL...]
// The summary, the exports and the page on ten million events, each timed as a whole command.

const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { pathToFileURL } = require('node:url');
const looptrace = require('../..');
const { inScratch } = require('./measure');
const { median, printTable, whole } = require('./tables');

const CLI = path.join(__dirname, '../../lib/cli/main.js');
const EVENTS = 10_000_000;
const RUNS = 3;
const MB = 1e6;
// `drains` has the most events to a byte. At `tasks` nearly every event has a cause and an arrow.
const TICKS_PER_ROUND = { drains: 1, tasks: 100, stacks: 2 };

// Two functions take turns, so that the tasks do not fold into one another.
function keepBusy(rounds, ticks) {
  const steps = [function parse() {}, function reply() {}];
  return new Promise((resolve) => {
    let round = 0;
    (function next() {
      if (round % 50 === 0) looptrace.mark(`round ${round}`);
      if (++round > rounds) return resolve();
      for (let i = 0; i < ticks; i++) process.nextTick(steps[i % 2]);
      Promise.resolve().then(() => setImmediate(next));
    })();
  });
}

function countEvents(trace) {
  let count = 0;
  for (const event of trace.events()) count += Number(event.depth >= 0);
  return count;
}

/** One run goes into three rings: a tenth of it, all of it, and its end in a default ring. */
async function recordInto(folder, detail) {
  const ticks = TICKS_PER_ROUND[detail];
  const trial = looptrace.start({ detail });
  await keepBusy(1000, ticks);
  const rounds = Math.ceil((EVENTS / countEvents(trial.stop())) * 101);

  const [large, ring] = ['1GB', undefined].map((bufferSize) =>
    looptrace.start({ detail, bufferSize }),
  );
  await keepBusy(rounds, ticks);
  const traces = { tenth: large.snapshot() };
  await keepBusy(9 * rounds, ticks);
  Object.assign(traces, { large: large.stop(), ring: ring.stop() });
  const counts = {};
  for (const [name, trace] of Object.entries(traces)) {
    trace.save(path.join(folder, name));
    counts[name] = countEvents(trace);
  }
  return { ...counts, isFull: traces.ring.dropped > 0 };
}

/** Runs this file in a new process, so that the peak memory of one step is not another's. */
function inChild(...args) {
  const stdio = ['ignore', 'ignore', 'inherit', 'pipe'];
  const start = performance.now();
  const { status, output } = spawnSync(process.execPath, [__filename, ...args], { stdio });
  if (status !== 0) throw new Error(`${args.join(' ')} failed`);
  return { time: performance.now() - start, ...JSON.parse(output[3]) };
}

function timeCommand(args, runs = RUNS) {
  const results = Array.from({ length: runs }, () => inChild('--command', ...args));
  return {
    time: median(results.map(({ time }) => time)),
    cpu:
      median(results.map(({ userCPUTime, systemCPUTime }) => userCPUTime + systemCPUTime)) / 1000,
    memory: Math.max(...results.map(({ maxRSS }) => maxRSS)) * 1024,
  };
}

/** From the start of navigation until the timeline has been drawn. */
async function timeOpening(browser, file) {
  const [times, cpus] = [[], []];
  for (let run = 0; run < RUNS; run++) {
    const page = await browser.newPage();
    const session = await page.createCDPSession();
    await session.send('Performance.enable');
    await page.goto(pathToFileURL(file).href);
    await page.waitForSelector('body[data-ready]');
    times.push(await page.evaluate(() => performance.getEntriesByName('drawn')[0].startTime));
    const { metrics } = await session.send('Performance.getMetrics');
    cpus.push(metrics.find(({ name }) => name === 'ProcessTime').value * 1000);
    await page.close();
  }
  return `${whole(median(times))} (${whole(median(cpus))})`;
}

const both = (figure) => `${figure('time').toFixed(1)} (${figure('cpu').toFixed(1)})`;

async function measure(browser, folder, detail) {
  const counts = inChild('--record', folder, detail);
  if (!counts.isFull) throw new Error('the default ring did not fill');
  const [tenth, large, ring, page] = ['tenth', 'large', 'ring', 'page.html'].map((name) =>
    path.join(folder, name),
  );
  const { size } = fs.statSync(large);
  const exportOf = (format) => (file) => ['show', file, '--format', format, '-o', os.devNull];
  const commands = {
    summary: (file) => ['summary', file],
    Perfetto: exportOf('perfetto'),
    'JSON lines': exportOf('jsonl'),
  };
  const figures = { events: whole(counts.large), 'file, MB': whole(size / MB) };
  for (const [name, argsFor] of Object.entries(commands)) {
    const [small, big] = [tenth, large].map((file) => timeCommand(argsFor(file)));
    figures[`${name}: ms (CPU)`] = `${whole(big.time)} (${whole(big.cpu)})`;
    figures[`${name}: million events a second (CPU)`] = both(
      (key) => counts.large / big[key] / 1000,
    );
    figures[`${name}: times the time of a tenth (CPU)`] = both((key) => big[key] / small[key]);
    figures[`${name}: peak memory beyond the file, MB`] = whole((big.memory - size) / MB);
  }
  const html = timeCommand(exportOf('html')(large), 1);
  figures['page: peak memory beyond the file, MB'] = whole((html.memory - size) / MB);
  const writing = timeCommand(['show', ring, '--format', 'html', '-o', page], 1);
  return {
    ...figures,
    'page of a full default ring: events': whole(counts.ring),
    'the same: ms to write (CPU)': `${whole(writing.time)} (${whole(writing.cpu)})`,
    'the same: MB': (fs.statSync(page).size / MB).toFixed(1),
    'the same: ms to open (CPU)': await timeOpening(browser, page),
  };
}

async function main(details) {
  // Loaded only here: in the timed commands, Puppeteer would count as their memory.
  const browser = await require('../support/browser').launch('Chromium');
  const results = [];
  try {
    for (const detail of details)
      results.push(await inScratch((folder) => measure(browser, folder, detail)));
  } finally {
    await browser.close();
  }
  const rows = Object.keys(results[0]).map((key) => [key, ...results.map((result) => result[key])]);
  printTable('Summary and exports', ['', ...details.map((detail) => `\`${detail}\``)], rows);
}

const report = (value) => fs.writeSync(3, JSON.stringify(value));
const [mode, ...rest] = process.argv.slice(2);
if (mode === '--record') {
  recordInto(...rest).then(report);
} else if (mode === '--command') {
  process.on('exit', () => report(process.resourceUsage()));
  process.argv.splice(2, 1);
  require(CLI);
} else {
  main(mode ? [mode, ...rest] : Object.keys(TICKS_PER_ROUND));
}
