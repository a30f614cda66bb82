'use strict';
// Puts into words what `looptrace explore` found.

const { isStall, itemKey } = require('../explore/decisions');
const { noted } = require('../explore/log');
const { decisionText } = require('../explore/schedule-file');
const { swapOf } = require('../explore/swaps');
const { tracedSites } = require('../explore/traced');
const { capital, number, plural, safe, shorten } = require('./words');

/**
 * @typedef {import('../explore/types').Finding} Finding
 * @typedef {import('../explore/types').Happening} Happening
 * @typedef {import('../explore/types').Item} Item
 * @typedef {(item: Item) => import('../explore/types').Site} SiteOf
 */

const DECISIONS_SHOWN = 10;
const COUNTS = ['No', 'One', 'Two', 'Three', 'Four'];

/** @type {Record<string, [noun: string, verb: string]>} Any other is work for the thread pool. */
const WORDS = {
  timer: ['timer', 'fires'],
  immediate: ['immediate', 'runs'],
  script: ['script', 'starts'],
  message: ['message', 'arrives'],
  connection: ['new connection', 'arrives'],
  connect: ['connect', 'completes'],
  data: ['incoming data', 'arrives'],
  end: ['end of the stream', 'arrives'],
  drain: ['room to write', 'comes'],
  datagram: ['datagram', 'arrives'],
  change: ['file change', 'is reported'],
  exit: ["child's exit", 'arrives'],
  signal: ['signal', 'arrives'],
};
/** @type {Record<string, string>} */
const POOL_NOUNS = {
  fs: 'file request',
  dns: 'DNS lookup',
  crypto: 'crypto work',
  zlib: 'zlib work',
  work: 'pool work',
};

const DISMISSALS = {
  once: ', but not again under the same delays',
  slow: ' by its time limit, but ended when it was given longer',
  skipping: ' only while waits were skipped, which is no finding',
  clock: ' only while short code took no time, which is no finding',
};

/** @param {number} ms */
const delayText = (ms) => `${ms < 0.95 ? Math.ceil(ms * 100) / 100 : number(Math.ceil(ms))} ms`;

/** @param {number} nth */
function ordinal(nth) {
  const suffixes = { one: 'st', two: 'nd', few: 'rd' };
  const form = new Intl.PluralRules('en', { type: 'ordinal' }).select(nth);
  return `${number(nth)}${Reflect.get(suffixes, form) ?? 'th'}`;
}

/**
 * "the 2nd fs.rename of save (app.js:9, through atomic/index.js:80)"
 * @param {Item} item
 * @param {boolean} namesThread
 * @param {SiteOf} siteOf
 */
function phraseOf(item, namesThread, siteOf) {
  const { what, site, duration, thread } = item;
  // The item's own count includes the timers that Node sets on the same line's behalf.
  const alike = thread.items.filter(
    (each) => each.site === site && each.what === what && each.duration === duration,
  );
  const nth = alike.indexOf(item) + 1;
  const { name, via, isDirect, line: own } = siteOf(item);
  const line = own && !isDirect ? `from ${own}` : own;
  const noun = `${what === 'timer' ? `${number(duration)} ms ` : ''}${WORDS[what]?.[0] ?? POOL_NOUNS[what] ?? what}`;
  const place = [line, via && (line ? `through ${via}` : via)].filter(Boolean).join(', ');
  const where = thread.threadId > 0 ? `worker ${thread.threadId}` : `process ${thread.name}`;
  return [
    'the',
    // Node's own messages count too.
    nth > 1 && what !== 'message' && ordinal(nth),
    noun,
    name && `of ${safe(shorten(name, 60))}`,
    place && `(${place})`,
    namesThread && `in ${where}`,
  ]
    .filter(Boolean)
    .join(' ');
}

/** @param {Pick<Happening, 'item' | 'stage'>} happening */
const verbOf = ({ item, stage }) =>
  stage === 'start' ? 'takes effect' : (WORDS[item.what]?.[1] ?? 'finishes');

/**
 * @param {import('../explore/swaps').Swap} swap
 * @param {boolean} isAlone it is the only decision, and the program passes without it
 * @param {SiteOf} siteOf
 */
function swapLines(
  { delay: { item, kind, ms }, overtaken, overtaker, others = [], root },
  isAlone,
  siteOf,
) {
  const isAcross = overtaker !== undefined && overtaker.item.thread.name !== item.thread.name;
  const phrase = (/** @type {Item} */ each) => phraseOf(each, isAcross, siteOf);
  const held = {
    item,
    stage: /** @type {Happening['stage']} */ (kind === 'start' ? 'start' : 'run'),
  };
  const what =
    kind === 'pause'
      ? `The thread stalls for ${delayText(ms)} after it has queued ${phrase(item)}`
      : kind === 'late'
        ? `The thread stalls for ${delayText(ms)} before ${phrase(item)} ${verbOf(held)}`
        : `${capital(phrase(item))} ${verbOf(held)} ${delayText(ms)} late`;
  if (!overtaken || !overtaker)
    return [
      `${what}.`,
      'No two callbacks change places: the program sees the time itself, or something outside it does.',
    ];

  const winner = `${phrase(overtaker.item)} ${verbOf(overtaker)}`;
  if (isAcross) return [`${what}.`, `Meanwhile ${winner}.`];
  const isHeld = overtaken.stage === held.stage && itemKey(overtaken.item) === itemKey(item);
  return [
    ...(isHeld && !isStall({ kind })
      ? [`${what},`, `after ${winner}.`]
      : [`${what}.`, `So ${winner}`, `before ${phrase(overtaken.item)} ${verbOf(overtaken)}.`]),
    ...others.map((other) => `${capital(phrase(other.item))} ${verbOf(other)} first too.`),
    root && `The one that goes first stems from ${phrase(root)}.`,
    `${isAlone ? 'In the passing run' : 'With less of this delay'} it is the other way round.`,
  ].filter((line) => line !== undefined);
}

/**
 * @param {Finding} finding
 * @param {number} maxDelay
 * @param {string} root
 */
function delayLines({ plan: { decisions }, shortened, failed, passed }, maxDelay, root) {
  const swaps = shortened.map(swapOf).filter((swap) => swap !== undefined);
  if (swaps.length < decisions.length) {
    const more = decisions.length - DECISIONS_SHOWN;
    return [
      `It fails with ${plural(decisions.length, 'delay')}, which may be more and longer than it needs:`,
      ...decisions.slice(0, DECISIONS_SHOWN).map((decision) => `  ${decisionText(decision)}`),
      ...(more > 0 ? [`  and ${number(more)} more`] : []),
    ];
  }
  const siteOf = tracedSites([failed, passed], root);
  const lengths = new Intl.ListFormat('en').format(shortened.map(({ least }) => delayText(least)));
  const count = swaps.length === 1 ? 'One delay is' : `${COUNTS[swaps.length]} delays are`;
  return [
    `${count} enough: ${lengths}, of at most ${number(maxDelay)}.`,
    ...swaps.flatMap((swap) =>
      swapLines(swap, swaps.length === 1 && passed !== undefined, siteOf).map(
        (line) => `  ${line}`,
      ),
    ),
  ];
}

/** @param {import('../explore/types').Failure} failure */
const failureLines = ({ test, message }) =>
  [test && `test: ${test}`, message].flatMap((line) => (line ? safe(shorten(line, 300)) : []));

/**
 * @param {Finding} finding
 * @param {{ runs: number, maxDelay: number }} options
 * @param {string} root
 */
function findingLines(finding, { runs, maxDelay }, root) {
  const { replays, failure } = finding;
  const run = `run ${number(finding.number)}${Number.isFinite(runs) ? ` of ${number(runs)}` : ''}`;
  if (finding.isUnrepeated)
    return [`failed in ${run}${DISMISSALS.once}`, `  ${failureLines(failure)}`];
  if (finding.plan.decisions.length === 0)
    return [`failed in ${run}, and needs no delay at all`, `  ${failureLines(failure)}`];
  const again = replays
    ? `and again in ${replays.failed} of ${replays.tried} replays`
    : 'and was interrupted before a replay could confirm it';
  return [
    `failed in ${run}, ${again}`,
    ...failureLines(failure).map((line) => `  ${line}`),
    '',
    ...delayLines(finding, maxDelay, root),
  ];
}

/**
 * What a reader should know of a search, whatever it found.
 * @param {import('../explore/search').Search} search
 * @param {import('../explore/types').Run | undefined} first
 */
function caveatsOf({ dismissed, pursuit, unmarked }, first) {
  const threads = first?.threads ?? [];
  const fault = threads.find((thread) => thread.fault)?.fault;
  const [full] = noted(threads, 'full');
  return [
    ...[...dismissed.values()].map(({ failure, reason, runs }) => {
      const which = runs.length === 1 ? `Run ${number(runs[0])}` : plural(runs.length, 'run');
      return `${which} failed${DISMISSALS[reason]}: ${failureLines(failure).join(': ')}`;
    }),
    first?.plan.clock === 'real' &&
      'It fails on the virtual clock, where short code takes no time, so the real clock was used.',
    fault && `Some threads ran with no delays: ${safe(fault)}`,
    full && `Only the first ${number(full)} requests, events and timers of a thread were delayed.`,
    !pursuit &&
      unmarked > 0 &&
      `${plural(unmarked, 'run')} ended without one of the two marks; to see why, explore without --flip`,
  ].filter((line) => typeof line === 'string');
}

module.exports = { caveatsOf, failureLines, findingLines };
