'use strict';
// A schedule as a file that people read, edit and commit. docs/flaky-tests.md describes it.

const fs = require('node:fs');
const { checkValue, duration, MAX_DELAY, oneOf, show, wholeNumber } = require('../options');
const { defuse } = require('../report/json');
const { safe, shellWord } = require('../report/words');
const { DELAYS } = require('./decisions');

/**
 * @typedef {import('./types').Decision} Decision
 * @typedef {object} Schedule
 * @property {string[]} words
 * @property {boolean} isScript
 * @property {string} folder in which it runs, from the root of its project
 * @property {string[]} [flip]
 * @property {string[]} [lines] that those labels stood for with no delay
 * @property {number} [timeout] for a program that hangs
 * @property {import('./types').Plan} plan
 */

const TITLE = 'looptrace schedule';
const VERSION = 1;
const MAX_SIZE = 16 * 1024 * 1024;
const WORD = /"(?:\\.|[^"\\])*"|\S+/g;
const SETTING = /^([a-z]+)\s*:\s*(.*)$/i;
const DECISION = /^([a-z]+)\s([^:]+):\s*(\S+)\s+#(\d+)(?:\s+in\s+(\S+))?\s+at\s+(.+)$/i;

/** @param {string[]} words */
const joined = (words) =>
  words.map((word) => (shellWord(word) === word ? word : defuse(JSON.stringify(word)))).join(' ');

/**
 * @param {string} text
 * @returns {string[]}
 */
const split = (text) =>
  (text.match(WORD) ?? []).map((word) => (word.startsWith('"') ? JSON.parse(word) : word));

/** @param {Decision} decision */
const decisionText = ({ kind, ms, what, nth, thread, site }) =>
  `${kind} ${ms} ms: ${what} #${nth}${thread ? ` in ${thread}` : ''} at ${site}`;

/**
 * @param {Schedule} schedule
 * @param {string[]} comments
 */
function scheduleText({ words, isScript, folder, flip, lines, timeout, plan }, comments) {
  const all = [
    `${TITLE} ${VERSION}`,
    ...comments.map((comment) => `# ${safe(comment)}`),
    `${isScript ? 'script' : 'command'}: ${joined(words)}`,
    `folder: ${joined([folder])}`,
    flip && `flip: ${joined(flip)}`,
    lines?.some((line, index) => line !== flip?.[index]) && `lines: ${joined(lines)}`,
    timeout && `timeout: ${Math.ceil(timeout / 1000)} s`,
    `clock: ${plan.clock}`,
    plan.random !== undefined && `random: ${plan.random}`,
    ...plan.decisions.map(decisionText),
    'end',
  ];
  return `${all.filter(Boolean).join('\n')}\n`;
}

/** @type {Record<string, (value: string, schedule: Schedule) => unknown>} */
const SETTINGS = {
  script: (value, schedule) => Object.assign(schedule, { words: split(value), isScript: true }),
  command: (value, schedule) => Object.assign(schedule, { words: split(value), isScript: false }),
  folder: (value, schedule) => Object.assign(schedule, { folder: split(value).join(' ') }),
  flip(value, schedule) {
    schedule.flip = split(value);
    if (schedule.flip.length !== 2) throw new Error('flip needs two labels');
  },
  lines: (value, schedule) => Object.assign(schedule, { lines: split(value) }),
  timeout(value, schedule) {
    schedule.timeout = checkValue('timeout', value, duration, true);
  },
  clock(value, { plan }) {
    plan.clock = checkValue(
      'clock',
      value,
      oneOf(/** @type {const} */ (['virtual', 'fine', 'real'])),
      true,
    );
  },
  random(value, { plan }) {
    plan.random = checkValue('random', value, wholeNumber(0), true);
  },
};

/**
 * @param {string} line
 * @param {Schedule} schedule
 */
function readLine(line, schedule) {
  const [, name, value] = SETTING.exec(line) ?? [];
  if (Object.hasOwn(SETTINGS, name?.toLowerCase()))
    return SETTINGS[name.toLowerCase()](value, schedule);
  const [, kind, time, what, nth, thread, site] = DECISION.exec(line) ?? [];
  if (site === undefined) throw new Error(`${show(line)} is neither a setting nor a delay`);
  const ms = checkValue('the delay', time, duration, true);
  if (ms > MAX_DELAY) throw new Error(`a delay of ${time} is longer than any timer`);
  if (ms < 0.001) throw new Error('a delay must be at least 0.001 ms');
  return schedule.plan.decisions.push({
    kind: checkValue('the kind of delay', kind, oneOf(DELAYS), true),
    ms,
    what,
    nth: checkValue('the count', nth, wholeNumber(1), true),
    thread,
    site,
  });
}

/** @param {string} text */
function parseSchedule(text) {
  /** @type {Schedule} */
  const schedule = {
    words: [],
    isScript: false,
    folder: '.',
    plan: { clock: 'virtual', skips: false, decisions: [] },
  };
  const [title, ...lines] = text
    .split(/\r\n?|\n/)
    .map((line, index) => ({ line: line.trim(), number: index + 1 }))
    .filter(({ line }) => line !== '' && !line.startsWith('#'));
  const [, version] = /^looptrace\s+schedule\s+(\d+)$/i.exec(title?.line) ?? [];
  if (version === undefined) throw new Error(`it does not begin with "${TITLE} ${VERSION}"`);
  if (Number(version) !== VERSION) throw new Error(`version ${version} needs a newer looptrace`);
  if (lines.pop()?.line.toLowerCase() !== 'end') throw new Error('its last line is not "end"');
  for (const { line, number } of lines) {
    try {
      readLine(line, schedule);
    } catch (error) {
      throw new Error(`line ${number}: ${/** @type {Error} */ (error).message}`);
    }
  }
  if (schedule.words.length === 0) throw new Error('it names no script and no command');
  return schedule;
}

/** @param {string} file */
function readSchedule(file) {
  try {
    const stats = fs.statSync(file);
    if (stats.isDirectory()) throw new Error('it is a folder');
    if (stats.size > MAX_SIZE || stats.isCharacterDevice())
      throw new Error('it is larger than 16 MiB');
    const bytes = fs.readFileSync(file);
    const encoding = { fffe: 'utf-16le', feff: 'utf-16be' }[bytes.toString('hex', 0, 2)];
    return parseSchedule(new TextDecoder(encoding).decode(bytes));
  } catch (error) {
    const { code, message } = /** @type {NodeJS.ErrnoException} */ (error);
    throw new Error(
      `cannot read the schedule ${file}: ${code === 'ENOENT' ? 'no such file' : message}`,
    );
  }
}

module.exports = { decisionText, readSchedule, scheduleText };
