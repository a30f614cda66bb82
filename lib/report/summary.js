'use strict';
// `trace.summary()`, and the same as a table with bars.

const { endingOf } = require('../trace/ending');
const { eventAt } = require('../trace/events');
const { WIDTH } = require('../trace/image');
const { imageOf } = require('../trace/trace');
const { findingsOf } = require('./findings');
const { footOf, pendingOf } = require('./pending');
const { NOUNS, duration, lineOf, number, painter, plural, safe, shorten } = require('./words');

const native = /** @type {import('./outputs').Outputs} */ (require('../runtime/native').native);

/**
 * @typedef {import('..').Summary} Summary
 * @typedef {import('..').Timing} Timing
 * @typedef {import('..').TraceEvent} TraceEvent
 * @typedef {Parameters<import('./words').Paint>[0]} Style
 */

/** @type {import('..').Phase[]} */
const PHASE_ORDER = [
  'main',
  'timers',
  'pending',
  'idle',
  'prepare',
  'poll',
  'check',
  'close',
  'unknown',
];
const BAR_WIDTH = 12;
const EIGHTHS = ['', ...'▏▎▍▌▋▊▉'];
const FINDINGS_SHOWN = 20;

/**
 * @param {import('../trace/image').TraceImage} image
 * @returns {Summary}
 */
function summaryOf(image) {
  const { iterations, timings, callbacks, drains } = native.summarize(image.handle);
  /** @param {string} name */
  function timing(name) {
    const { count, time, p50, p99, max } = timings[name];
    return { count, time, p50, p99, max };
  }
  /** @param {Float64Array} cells */
  const events = (cells) =>
    Array.from({ length: cells.length / WIDTH }, (_, row) => eventAt(image, cells, row * WIDTH));
  const { start, end, dropped } = image.facts;
  return {
    start,
    end,
    iterations,
    dropped,
    phases: /** @type {Summary['phases']} */ (
      Object.fromEntries(PHASE_ORDER.map((phase) => [phase, timing(phase)]))
    ),
    poll: { sleep: timing('sleep'), work: timing('work') },
    callbacks: timing('callbacks'),
    drains: { ticks: timings.ticks, microtasks: timings.microtasks },
    gc: timing('gc'),
    longest: { callbacks: events(callbacks), drains: events(drains) },
    findings: findingsOf(image),
    ending: endingOf(image),
    pending: pendingOf(image),
  };
}

/** @param {number} share from 0 to 1 */
function bar(share) {
  const eighths = Math.round(share * BAR_WIDTH * 8);
  return '█'.repeat(eighths >> 3) + EIGHTHS[eighths & 7];
}

/**
 * @param {Summary} summary
 * @param {import('./words').Paint} paint
 */
function tableOf({ start, end, phases, poll, callbacks, drains, gc }, paint) {
  /** @typedef {{ cells: string[], bar?: string }} Line */
  /** @type {(title: string) => Line} */
  const heading = (title) => ({ cells: [title, 'count', 'p50', 'p99', 'max', 'time', 'share'] });
  /** @type {(name: string, timing: Timing, style: Style) => Line[]} */
  function row(name, { count, time, p50, p99, max }, style) {
    if (count === 0) return [];
    const share = end > start ? Math.min(time / (end - start), 1) : 0;
    const times = [p50, p99, max, time].map(duration);
    const cells = [name, number(count), ...times, `${Math.round(share * 100)}%`];
    return [{ cells, bar: paint(style, bar(share)) }];
  }
  const lines = [
    heading('phase'),
    ...PHASE_ORDER.flatMap((phase) => [
      ...row(phase, phases[phase], 'blue'),
      ...(phase === 'poll'
        ? [...row('  sleep', poll.sleep, 'dim'), ...row('  work', poll.work, 'blue')]
        : []),
    ]),
    heading('within them'),
    ...row('callbacks', callbacks, 'yellow'),
    ...row('ticks', drains.ticks, 'cyan'),
    ...row('microtasks', drains.microtasks, 'magenta'),
    ...row('gc', gc, 'red'),
  ];
  const widths = lines[0].cells.map((_, at) => Math.max(...lines.map((l) => l.cells[at].length)));
  return lines.map(({ cells, bar }) => {
    const text = cells
      .map((cell, at) => (at === 0 ? cell.padEnd(widths[at]) : cell.padStart(widths[at])))
      .join('  ');
    return bar === undefined ? `\n${paint('bold', text)}` : `${text} ${bar}`.trimEnd();
  });
}

/**
 * @param {TraceEvent} event
 * @param {string} cwd
 */
function describe({ type, name, kind = 'unknown', count = 0, location, queuedAt }, cwd) {
  if (type !== 'callback') return plural(count, type === 'ticks' ? 'tick' : 'microtask');
  const isPrograms = location?.file.startsWith('node:') === false;
  const where = isPrograms ? location : (queuedAt ?? location);
  const noun = kind === 'http' && isPrograms ? 'HTTP handler' : NOUNS[kind];
  return [noun, safe(shorten(name, 60)), where && `(${lineOf(where, cwd)})`]
    .filter(Boolean)
    .join(' ');
}

/**
 * @param {import('..').Trace} trace
 * @param {boolean} color
 */
function formatSummary(trace, color) {
  const summary = trace.summary();
  const { start, end, iterations, dropped, drains, longest, findings } = summary;
  const { window } = imageOf(trace);
  const paint = painter(color);
  const totals = [
    plural(iterations, 'iteration'),
    plural(summary.callbacks.count, 'callback'),
    plural(drains.ticks.tasks, 'tick'),
    plural(drains.microtasks.tasks, 'microtask'),
  ];
  const lines = [`${paint('bold', duration(end - start))}: ${totals.join(', ')}`];
  if (dropped > 0) {
    const loss = `the ring dropped ${plural(dropped, 'event')}; these figures cover the rest`;
    lines.push(paint('yellow', loss));
  }
  if (trace.damage) lines.push(paint('yellow', trace.damage));
  lines.push(...tableOf(summary, paint));

  for (const [name, events] of Object.entries(longest)) {
    if (events.length > 0) lines.push('', paint('bold', `longest ${name}`));
    for (const event of events) {
      const time = duration(Math.min(event.end ?? end, end) - Math.max(event.start, window.from));
      const when = `iteration ${number(event.iteration)}${event.end === null ? ', still running' : ''}`;
      lines.push(`${time.padStart(10)}  ${describe(event, trace.info.cwd)}  ${paint('dim', when)}`);
    }
  }

  lines.push('', ...footOf(imageOf(trace), paint));
  lines.push('', paint('bold', findings.length > 0 ? 'findings' : 'no findings'));
  for (const { message } of findings.slice(0, FINDINGS_SHOWN)) {
    lines.push(paint('yellow', `  ! ${safe(message)}`));
  }
  if (findings.length > FINDINGS_SHOWN) {
    lines.push(`  and ${number(findings.length - FINDINGS_SHOWN)} more; --json lists all`);
  }
  return lines.join('\n');
}

module.exports = { formatSummary, summaryOf };
