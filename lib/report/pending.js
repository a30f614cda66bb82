'use strict';
// Words for how a trace ended and for what was unfinished: `trace.pending()`, and the foot of a report.

const fs = require('node:fs');
const { endingOf } = require('../trace/ending');
const { locationOf } = require('../trace/events');
const { State, unfinishedIn } = require('../trace/unfinished');
const { lineOf, number, plural, safe, shorten } = require('./words');

/**
 * @typedef {import('../trace/unfinished').Item} Item
 * @typedef {import('../trace/unfinished').Target} Target
 * @typedef {import('../trace/image').TraceImage} TraceImage
 */

const SHOWN_IN_FOOT = 12;
const TARGETS_NAMED = 3;
const FRAMES_SHOWN = 4;
const LONGEST_ERROR = 200;

/** @type {Record<string, [import('..').Pending['kind'], string, string]>} kind, noun and verb */
const WORDS = {
  timeout: ['timeout', 'timer', 'queued'],
  interval: ['interval', 'interval', 'queued'],
  immediate: ['immediate', 'immediate', 'queued'],
  await: ['await', 'await', ''],
  fs: ['fs', 'fs request', 'queued'],
  crypto: ['crypto', 'crypto request', 'queued'],
  zlib: ['zlib', 'zlib request', 'opened'],
  lookup: ['dns', 'DNS lookup', 'queued'],
  query: ['dns', 'DNS request', 'queued'],
  connect: ['connect', 'socket connect', 'queued'],
  write: ['write', 'write', 'queued'],
  shutdown: ['shutdown', 'socket shutdown', 'queued'],
  server: ['server', 'server', 'opened'],
  connection: ['socket', 'connection', ''],
  socket: ['socket', 'socket', 'opened'],
  datagram: ['socket', 'UDP socket', 'opened'],
  pipe: ['pipe', 'pipe', 'opened'],
  terminal: ['terminal', 'terminal', 'opened'],
  stdin: ['pipe', 'stdin stream', 'opened'],
  channel: ['pipe', 'IPC channel', 'opened'],
  child: ['child', 'child process', 'spawned'],
  childPipe: ['pipe', 'pipe', 'spawned'],
  watcher: ['watcher', 'file watcher', 'opened'],
  port: ['port', 'message port', 'opened'],
  workerPort: ['port', "worker's port", 'started'],
  worker: ['worker', 'worker', 'started'],
  timer: ['timer', 'timer', ''],
  request: ['request', 'I/O request', ''],
  handle: ['handle', "port, worker or addon's handle", ''],
};

/** @param {Item} item */
function nameOf({ sort, fn, site, label }) {
  if (sort === 'await') return site?.name ?? '';
  if (sort === 'child') return label;
  return fn?.origin === 'node' ? '' : (fn?.name ?? '');
}

/**
 * "3 timers", "the 5 ms timer", "the server on port 80"
 * @param {Item} item
 */
function subjectOf({ sort, count, amount, label, state }) {
  let noun = WORDS[sort]?.[1] ?? sort;
  let rest = '';
  if (sort === 'fs' && Object.hasOwn(fs, label)) noun = `fs.${label} request`;
  if (sort === 'childPipe' && label) [noun, rest] = safe(label).split(/(?<= pipe)/);
  if (sort === 'server' && amount) rest = ` on port ${amount}`;
  if (sort === 'socket' && amount) rest = ` to port ${amount}`;
  if ((sort === 'timeout' || sort === 'interval') && amount) {
    if (count === 1) noun = `${number(amount)} ms ${noun}`;
    else rest = ` of ${number(amount)} ms`;
  }
  if (count === 1) return `${state & State.UNSEEN ? '1' : 'the'} ${noun}${rest}`;
  return `${number(count)} ${noun}${noun.endsWith('s') ? 'es' : 's'}${rest}`;
}

/**
 * @param {Item} item
 * @param {string} cwd
 */
function sourceOf({ sort, fn, site, state }, cwd) {
  if (site === undefined)
    return fn?.file && fn.origin !== 'node' ? ` (defined at ${lineOf(fn, cwd)})` : '';
  const line = lineOf(site, cwd);
  if (sort === 'await') return ` (${line})`;
  if (sort === 'connection') return ` to the server (opened at ${line})`;
  return state & State.INDIRECT ? ` (from ${line})` : ` (${WORDS[sort]?.[2]} at ${line})`;
}

/**
 * "the 5 ms timer retry (queued at app.js:2)"
 * @param {Item} item
 * @param {string} cwd
 */
function phraseOfItem(item, cwd) {
  // The functions that settle promises are named, but are no one function.
  const name = item.count > 1 && item.fn && !item.fn.file ? '' : safe(nameOf(item));
  const joint = item.sort === 'await' ? ' in ' : item.count === 1 ? ' ' : ' for ';
  return `${subjectOf(item)}${name && joint + name}${sourceOf(item, cwd)}`;
}

/**
 * @param {Target} target
 * @param {Item} waiter
 * @param {string} cwd
 */
function phrasesOfTarget({ site, isCall, isGuess, event, work }, waiter, cwd) {
  const line = site && lineOf(site, cwd);
  const isSameLine = line === (waiter.site && lineOf(waiter.site, cwd));
  const own = work.filter(({ state }) => !(state & State.IDLE));
  // What a function of the user's does with the resolvers is not known.
  const hedge = (/** @type {unknown} */ isUnsure) => (isUnsure ? 'a promise that goes with ' : '');
  const phrases = own.map(
    (item) => hedge(item.promise && item.fn?.origin === 'user') + phraseOfItem(item, cwd),
  );
  if (event)
    phrases.unshift(`${hedge(isGuess)}the '${safe(event)}' event${isSameLine ? '' : ` (${line})`}`);
  if (phrases.length > 0) return phrases;
  if (site === undefined) return ['a promise whose making was not seen'];
  if (isCall) return [`the call of ${safe(site.name) || 'an async function'} (${line})`];
  return [`a promise made ${isSameLine ? 'on that line' : `at ${line}`}`];
}

/**
 * "a and b", "a, b, c and 4 more"
 * @param {string[]} phrases
 * @param {number} most
 */
function listOf(phrases, most) {
  const shown = phrases.slice(0, most);
  if (phrases.length > most) shown.push(`${number(phrases.length - most)} more`);
  return shown.length > 1 ? `${shown.slice(0, -1).join(', ')} and ${shown.at(-1)}` : shown.join();
}

/**
 * @param {Item} item an `await`
 * @param {string} cwd
 */
function awaitedBy(item, cwd) {
  const phrases = item.targets.flatMap((target) => phrasesOfTarget(target, item, cwd));
  return listOf([...new Set(phrases)], TARGETS_NAMED) || 'a promise';
}

/**
 * @param {Item} item
 * @param {string} cwd
 */
function sentenceOf(item, cwd) {
  const { sort, count, state, keepsAlive } = item;
  const [s, is] = count === 1 ? ['s', 'is'] : ['', 'are'];
  const phrase = phraseOfItem(item, cwd);
  if (sort === 'await') return `${phrase} wait${s} on ${awaitedBy(item, cwd)}`;
  if (keepsAlive) {
    const oddity = item.isOrphan ? ', though the child has exited' : '';
    return `${phrase} keep${s} the loop alive${oddity}`;
  }
  return `${phrase} ${is} ${state & State.UNREFERENCED ? 'unreferenced' : 'open, but not being read'}`;
}

/**
 * @param {TraceImage} image
 * @returns {import('..').Pending[]}
 */
const pendingOf = (image) =>
  unfinishedIn(image).map((item) => ({
    kind: WORDS[item.sort]?.[0] ?? 'handle',
    name: nameOf(item),
    count: item.count,
    ...(item.site && { queuedAt: locationOf(item.site) }),
    keepsAlive: item.keepsAlive,
    message: sentenceOf(item, image.info.cwd),
  }));

/** @param {TraceImage} image */
function describeEnding(image) {
  const { cwd, threadId } = image.info;
  const { how, code, signal, location, error, listenerThrew, heap } = endingOf(image);
  const at = location ? ` at ${lineOf(location, cwd)}` : '';
  const thrown = error === undefined ? '' : `: ${safe(shorten(error, LONGEST_ERROR))}`;
  const by = signal ? ` by ${signal}` : '';
  const killer = threadId > 0 ? 'it was terminated, or its process ended' : 'a signal or a crash';
  const sentences = {
    finished: `ended: the loop ran out of work${code ? `, with exit code ${code}` : ''}`,
    exit: `ended: process.exit(${code ?? ''})${at}${thrown && `, after an uncaught error${thrown}`}`,
    error: `ended: ${listenerThrew ? 'a listener threw while it handled ' : ''}an uncaught error${at}${thrown}`,
    killed: heap ? `killed${by}, most likely for lack of heap` : `killed${by || `: ${killer}`}`,
    stopped: 'ended: the recorder was stopped',
    running: 'still running',
    unknown: 'this file does not say how it ended',
  };
  return sentences[how];
}

/**
 * What the list cannot show.
 * @param {TraceImage} image
 */
function caveatsOf(image) {
  if (image.facts.ending === undefined) return ['(it has no list of what was unfinished)'];
  const { omitted, isBehind } = image.facts.ending;
  return [
    ...(omitted > 0 ? [`and up to ${number(omitted)} more, for which the file had no room`] : []),
    ...(isBehind
      ? ['(handles changed too fast to count each time, so this may be out of date)']
      : []),
  ];
}

/**
 * The first of an uncaught error's frames that are not Node's.
 * @param {TraceImage} image
 */
function framesOf(image) {
  const frames = endingOf(image).stack?.split('\n') ?? [];
  return frames
    .filter((frame) => !/[ (]node:/.test(frame))
    .slice(0, FRAMES_SHOWN)
    .map((frame) => `  ${safe(frame.replace('file://', '').replace(`${image.info.cwd}/`, ''))}`);
}

/**
 * The ending, and under it what was unfinished.
 * @param {TraceImage} image
 * @param {import('./words').Paint} paint
 * @param {number} [limit] on the things listed
 */
function endingLines(image, paint, limit = Number.POSITIVE_INFINITY) {
  const items = unfinishedIn(image);
  const lines = items.slice(0, limit).map((item) => sentenceOf(item, image.info.cwd));
  const rest = items.length - lines.length;
  if (rest > 0) lines.push(`and ${plural(rest, 'more line')}; looptrace pending has all`);
  const hasUnseen = image.detail !== 'stacks' && items.some(({ state }) => state & State.UNSEEN);
  const hints = hasUnseen ? ['(stacks detail has lines, and awaits)'] : [];
  const notes = [...caveatsOf(image), ...hints].map((line) => paint('dim', line));
  return [
    paint('bold', describeEnding(image)),
    ...[...framesOf(image), ...lines, ...notes].map((line) => `  ${line}`),
  ];
}

/**
 * The same below a report that has findings, which say all that matters of a loop that ran out.
 * @param {TraceImage} image
 * @param {import('./words').Paint} paint
 * @param {boolean} [isWhole]
 */
function footOf(image, paint, isWhole = false) {
  const lines = endingLines(image, paint, isWhole ? undefined : SHOWN_IN_FOOT);
  return endingOf(image).how === 'finished' ? lines.slice(0, 1) : lines;
}

module.exports = {
  awaitedBy,
  caveatsOf,
  describeEnding,
  endingLines,
  footOf,
  listOf,
  pendingOf,
  phraseOfItem,
};
