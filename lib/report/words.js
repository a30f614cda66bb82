'use strict';
// The words, numbers and colours that every report shares.

const path = require('node:path');
const { styleText } = require('node:util');
const { Flag } = require('../runtime/native');
const { TOP_LEVEL, Trait, is } = require('../trace/kinds');

/**
 * @typedef {import('../trace/row').Row} Row
 * @typedef {import('../runtime/addon').Site} Site
 * @typedef {Pick<Row, 'kind' | 'fn' | 'site' | 'delay'> & { flags?: number }} Work
 * @typedef {(style: Parameters<typeof styleText>[0], text: string) => string} Paint
 */

/** @type {Record<string, string>} */
const ESCAPES = { '\n': '\\n', '\r': '\\r', '\t': '\\t' };
const CONTROLS = /[\p{Cc}\u2028\u2029\u202a-\u202e\u2066-\u2069]/gu;

/** @type {Record<import('..').Kind, string>} */
const NOUNS = {
  unknown: 'callback',
  script: 'script',
  uncaughtException: 'uncaughtException handler',
  rejections: 'rejection handler',
  tick: 'tick',
  microtask: 'microtask',
  // biome-ignore lint/suspicious/noThenProperty: a table of words is never awaited.
  then: 'promise reaction',
  await: 'await',
  adopt: 'promise adoption',
  all: 'Promise.all step',
  race: 'promise resolution',
  timeout: 'timer',
  interval: 'interval',
  immediate: 'immediate',
  fs: 'fs completion',
  dns: 'DNS lookup',
  crypto: 'crypto completion',
  connect: 'socket connect',
  write: 'socket write',
  shutdown: 'socket shutdown',
  process: 'child process exit',
  zlib: 'zlib completion',
  read: 'socket read',
  accept: 'new connection',
  http: 'HTTP message',
  signal: 'signal',
  message: 'message',
  close: 'close callback',
  io: 'I/O callback',
  timer: 'timer',
  looptrace: "callback of looptrace's",
};

/**
 * Spells out control characters, so that a user's text cannot steer a terminal or fake a line.
 * @param {string} text
 */
function safe(text) {
  return text.replace(CONTROLS, (character) => {
    const code = character.charCodeAt(0).toString(16);
    return ESCAPES[character] ?? (code.length > 2 ? `\\u${code}` : `\\x${code.padStart(2, '0')}`);
  });
}

/**
 * @param {string} text
 * @param {number} length
 */
function shorten(text, length) {
  const characters = [...text];
  return characters.length > length ? `${characters.slice(0, length - 1).join('')}…` : text;
}

/**
 * A logger's line of JSON, without the fields that every line has.
 * @param {string} label
 */
function gistOf(label) {
  if (!label.startsWith('{"level":')) return label;
  try {
    const {
      level,
      time,
      pid,
      hostname,
      timestamp,
      msg,
      message = msg,
      ...rest
    } = JSON.parse(label);
    const fields = Object.keys(rest).length > 0 ? JSON.stringify(rest) : '';
    return [message, fields].filter(Boolean).join(' ') || label;
  } catch {
    return label;
  }
}

/** @param {string} label */
const quote = (label) => `"${safe(shorten(gistOf(label), 60))}"`;

/**
 * As a shell wants it.
 * @param {string} word
 */
const shellWord = (word) =>
  /^[\w@%+=:,./-]+$/.test(word) ? word : `'${safe(word).replaceAll("'", "'\\''")}'`;

/** @param {number} count */
const number = (count) => String(Math.round(count)).replace(/\B(?=(\d{3})+$)/g, ',');

/**
 * @param {number} count
 * @param {string} noun
 */
const plural = (count, noun) => `${number(count)} ${noun}${count === 1 ? '' : 's'}`;

/** @param {number} time in milliseconds */
function duration(time) {
  if (time >= 10_000) return `${(time / 1000).toFixed(1)} s`;
  if (time >= 10) return `${number(time)} ms`;
  return `${time.toFixed(time >= 0.1 ? 1 : 3)} ms`;
}

/** @param {number} bytes */
const mebibytes = (bytes) => `${number(bytes / 2 ** 20)} MiB`;

/** @param {string} text */
const capital = (text) => text[0].toUpperCase() + text.slice(1);

/** @param {string} noun */
const withArticle = (noun) => `${/^([aeiou]|fs|HTTP)/i.test(noun) ? 'an' : 'a'} ${noun}`;

/**
 * Relative to the folder in which the program ran, or just the name for a file elsewhere.
 * @param {string} file
 * @param {string} cwd
 */
function shortPath(file, cwd) {
  const inPackage = file.lastIndexOf('/node_modules/');
  if (inPackage !== -1) return safe(file.slice(inPackage + '/node_modules/'.length));
  if (!path.isAbsolute(file)) return safe(file);
  return safe(file.startsWith(`${cwd}/`) ? file.slice(cwd.length + 1) : path.basename(file));
}

/**
 * @param {string} program
 * @param {NodeJS.ErrnoException} error of `spawn`
 */
const cannotRun = (program, { code, message }) =>
  `cannot run ${program}: ${code === 'ENOENT' ? 'no such command' : message}`;

/** @param {string} script */
const isPackageManager = (script) =>
  /\/(npm|npx|pnpm|pnpx|yarn|corepack)(-cli|-[\d.]+)?(\.[cm]?js)?$/.test(script);

/**
 * @param {Pick<Site, 'file' | 'line'>} site
 * @param {string} cwd
 */
const lineOf = (site, cwd) => `${shortPath(site.file, cwd)}:${site.line}`;

/** @param {Work} work */
const isModuleBody = ({ fn }) => fn?.name === TOP_LEVEL;

/** @param {Work} work */
const nameOf = (work) =>
  safe(
    isModuleBody(work)
      ? `top level of ${path.basename(String(work.fn?.file))}`
      : (work.fn?.name ?? ''),
  );

/**
 * An `await` of a dependency's or Node's has only the user's line that led to it.
 * @param {Work} work
 */
const isOthersAwait = ({ kind, fn, site }) =>
  kind === 'await' && site?.origin === 'user' && ['dependency', 'node'].includes(fn?.origin ?? '');

/**
 * "queued at app.js:4", or where the function is when the queueing line is not known.
 * @param {Work} work
 * @param {string} cwd
 */
function sourceOf(work, cwd) {
  const { kind, fn, site, flags = 0 } = work;
  if (isModuleBody(work)) return '';
  if (site === undefined || (flags & Flag.INHERITED && fn?.origin === 'user')) {
    return fn?.file && fn.origin !== 'node' ? `defined at ${lineOf(fn, cwd)}` : '';
  }
  const isHandle = is({ kind }, Trait.HANDLE);
  if (flags & Flag.INHERITED) return `from ${lineOf(site, cwd)}`;
  if (fn && isOthersAwait(work))
    return `awaited in ${shortPath(fn.file, cwd)}, from ${lineOf(site, cwd)}`;
  return `${kind === 'await' ? 'awaited' : isHandle ? 'opened' : 'queued'} at ${lineOf(site, cwd)}`;
}

/**
 * "the 5 ms timer retry (queued at app.js:2)"
 * @param {Work} work
 * @param {string} cwd
 */
function phraseOf(work, cwd) {
  if (isModuleBody(work)) return `the ${nameOf(work)}`;
  const isTimer = is(work, Trait.TIMER);
  const isHandler = work.kind === 'http' && work.fn?.origin === 'user';
  const noun = `${isTimer ? `${number(work.delay)} ms ` : ''}${isHandler ? 'HTTP handler' : NOUNS[work.kind]}`;
  const name = nameOf(work);
  const source = sourceOf(work, cwd);
  if (work.kind === 'await' && work.site && !((work.flags ?? 0) & Flag.INHERITED)) {
    const inside = work.fn && isOthersAwait(work) ? `${shortPath(work.fn.file, cwd)}, from ` : '';
    return `the await${name && ` in ${name}`} (${inside}${lineOf(work.site, cwd)})`;
  }
  return `the ${noun}${name && ` ${name}`}${source && ` (${source})`}`;
}

/**
 * @param {boolean} isSecond whether the step runs a resolver
 * @param {string} line of the promise that follows, if that is known
 */
function explainAdoption(isSecond, line) {
  const promise = line ? `the promise of ${line}` : 'a promise';
  return isSecond
    ? `2 of 2: the other has settled, and now ${promise} does`
    : `1 of 2: ${promise} was resolved with another, and now subscribes to it`;
}

/**
 * "resize.js, pid 12, worker 3 "thumbs"", or "job.js, pid 13, child of app.js"
 * @param {import('..').TraceInfo} info
 */
function titleOfThread({ script, cwd, pid, threadId, threadName, parentPid, parentScript }) {
  const worker = `worker ${threadId}${threadName && ` ${quote(threadName)}`}`;
  const isChild = parentPid > 0 && !isPackageManager(`/${parentScript}`);
  const child = isChild && `child of ${safe(parentScript) || `pid ${parentPid}`}`;
  return [shortPath(script, cwd), `pid ${pid}`, threadId > 0 ? worker : child]
    .filter(Boolean)
    .join(', ');
}

/**
 * "iteration 3, poll"
 * @param {Pick<Row, 'phase' | 'iteration'>} row
 */
const placeOf = ({ phase, iteration }) =>
  phase === 'main' ? 'main' : `iteration ${number(iteration)}, ${phase}`;

/**
 * @param {boolean} isOn
 * @returns {Paint}
 */
function painter(isOn) {
  const always = { validateStream: false };
  return (style, text) => (isOn && text !== '' ? styleText(style, text, always) : text);
}

/**
 * Whether a stream is a terminal that wants colour. Node looks at NO_COLOR and FORCE_COLOR.
 * @param {NodeJS.WriteStream} stream
 */
function wantsColor(stream) {
  const isAsked = stream.isTTY || process.env.FORCE_COLOR !== undefined;
  return isAsked && require('node:tty').WriteStream.prototype.hasColors.call(stream, 16);
}

module.exports = {
  NOUNS,
  cannotRun,
  capital,
  duration,
  explainAdoption,
  gistOf,
  isModuleBody,
  isPackageManager,
  lineOf,
  mebibytes,
  nameOf,
  number,
  painter,
  phraseOf,
  placeOf,
  plural,
  quote,
  safe,
  shellWord,
  shortPath,
  shorten,
  sourceOf,
  titleOfThread,
  wantsColor,
  withArticle,
};
