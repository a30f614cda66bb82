'use strict';
// Checks options, from calls, the command line and the environment, in one place.

const { native, DETAILS } = require('./runtime/native');

/**
 * @typedef {object} Settings
 * @property {import('.').Detail} [detail]
 * @property {number} [bufferSize]
 * @property {string} [dir]
 * @property {number} [keep]
 * @property {number} [stall]
 * @property {boolean} [console]
 */

/**
 * How to read one option. `read` returns `undefined` for a value that it cannot take.
 * @template T
 * @typedef {{ expects: string, read(value: unknown, isTyped: boolean): T | undefined }} Rule
 */

const MAX_DELAY = 2 ** 31 - 1;
const KIB = 1024;

/**
 * @param {unknown} value a number, or text such as `1.5 MB`
 * @param {Record<string, number>} units
 */
function quantity(value, units) {
  if (typeof value === 'number') return value;
  if (typeof value !== 'string') return Number.NaN;
  const text = value.trim().replace(/(?<=\d)[_,](?=\d{3}(?!\d))/g, '');
  const [, amount, unit = ''] = /^(\d+\.?\d*|\.\d+)\s*([a-z]*)$/i.exec(text) ?? [];
  return Number(amount) * units[unit.toLowerCase()];
}

/** @type {Record<string, number>} */
const BYTES = { '': 1, b: 1, bytes: 1 };
for (const [power, prefix] of ['k', 'm', 'g'].entries()) {
  for (const suffix of ['', 'b', 'i', 'ib']) BYTES[prefix + suffix] = KIB ** (power + 1);
}

/** @type {Record<string, number>} */
const MILLISECONDS = { '': 1, ms: 1, h: 3_600_000 };
for (const unit of ['s', 'sec', 'secs', 'second', 'seconds']) MILLISECONDS[unit] = 1000;
for (const unit of ['m', 'min', 'mins', 'minute', 'minutes']) MILLISECONDS[unit] = 60_000;

/**
 * @param {number} number
 * @param {number} least
 * @param {number} most
 */
const within = (number, least, most) => (number >= least && number <= most ? number : undefined);

/** @type {Rule<boolean>} */
const truth = {
  expects: 'true or false',
  read(value, isTyped) {
    if (typeof value === 'boolean') return value;
    if (!isTyped) return undefined;
    if (/^\s*(1|true|yes|on)\s*$/i.test(String(value))) return true;
    return /^\s*(0|false|no|off)\s*$/i.test(String(value)) ? false : undefined;
  },
};

/** @type {Rule<number>} */
const duration = {
  expects: "a time such as 500, '500ms' or '2s'",
  read: (value) => within(quantity(value, MILLISECONDS), 0, Number.POSITIVE_INFINITY),
};

/**
 * @param {number} least
 * @returns {Rule<number>}
 */
const wholeNumber = (least) => ({
  expects: `a whole number from ${least}`,
  read(value, isTyped) {
    const number = isTyped || typeof value === 'number' ? quantity(value, { '': 1 }) : Number.NaN;
    return number === Math.floor(number)
      ? within(number, least, Number.POSITIVE_INFINITY)
      : undefined;
  },
});

/**
 * @template {string} T
 * @param {readonly T[]} choices
 * @returns {Rule<T>}
 */
const oneOf = (choices) => ({
  expects: `one of ${choices.join(', ')}`,
  read: (value) =>
    choices.find((choice) => typeof value === 'string' && choice === value.trim().toLowerCase()),
});

/** @type {Rule<string>} */
const text = {
  expects: 'a string',
  read: (value) => (typeof value === 'string' ? value : undefined),
};

const START_OPTIONS = {
  detail: oneOf(DETAILS),
  /** @type {Rule<number>} */
  bufferSize: {
    expects: "a size from 16 KiB to 2 GiB, such as 1048576 or '8MB'",
    read: (value) =>
      within(
        Math.floor(quantity(value, BYTES)),
        native.constants.minRing,
        native.constants.maxRing,
      ),
  },
  /** @type {Rule<string>} */
  dir: {
    expects: 'the path of a folder',
    read: (value) => (typeof value === 'string' && /^[^\0]+$/.test(value) ? value : undefined),
  },
  keep: wholeNumber(0),
  /** @type {Rule<number>} */
  stall: {
    expects: `${duration.expects}, or 0 for off`,
    read: (value) =>
      truth.read(value, true) === false
        ? 0
        : within(Math.ceil(quantity(value, MILLISECONDS)), 0, MAX_DELAY),
  },
  console: truth,
};

const VARIABLES = {
  detail: 'LOOPTRACE_DETAIL',
  bufferSize: 'LOOPTRACE_BUFFER',
  dir: 'LOOPTRACE_DIR',
  keep: 'LOOPTRACE_KEEP',
  stall: 'LOOPTRACE_STALL',
  console: 'LOOPTRACE_CONSOLE',
};

/** @param {string} message */
function badOption(message) {
  return Object.assign(new TypeError(message), { code: 'ERR_LOOPTRACE_BAD_OPTION' });
}

/** @param {unknown} value */
function show(value) {
  const limits = { depth: 0, breakLength: Number.POSITIVE_INFINITY, maxStringLength: 60 };
  return require('node:util').inspect(value, limits).split('\n')[0];
}

/**
 * @template T
 * @param {string} name what the user called it
 * @param {unknown} value
 * @param {Rule<T>} rule
 * @param {boolean} isTyped whether it was typed into a shell, where everything is text
 */
function checkValue(name, value, rule, isTyped) {
  const result = rule.read(value, isTyped);
  if (result === undefined) throw badOption(`${name} must be ${rule.expects}, not ${show(value)}`);
  return result;
}

/**
 * @template {Record<string, Rule<unknown>>} Rules
 * @param {unknown} options
 * @param {Rules} rules
 * @returns {{ [Name in keyof Rules]?: Rules[Name] extends Rule<infer T> ? T : never }}
 */
function checkOptions(options = {}, rules) {
  if (typeof options !== 'object' || options === null || Array.isArray(options)) {
    throw badOption(`options must be an object, not ${show(options)}`);
  }
  /** @type {import('./runtime/addon').Untyped} */
  const checked = {};
  for (const [name, value] of Object.entries(options)) {
    if (!Object.hasOwn(rules, name)) {
      throw badOption(
        `unknown option ${show(name)}; the options are ${Object.keys(rules).join(', ')}`,
      );
    }
    if (value !== undefined)
      checked[name] = checkValue(`option ${name}`, value, rules[name], false);
  }
  return checked;
}

/**
 * An empty variable counts as not set.
 * @param {NodeJS.ProcessEnv} env
 * @returns {Settings}
 */
function settingsFromVariables(env) {
  /** @type {Record<string, Rule<unknown>>} */
  const rules = START_OPTIONS;
  return Object.fromEntries(
    Object.entries(VARIABLES)
      .filter(([, variable]) => env[variable]?.trim())
      .map(([name, variable]) => [name, checkValue(variable, env[variable], rules[name], true)]),
  );
}

module.exports = {
  MAX_DELAY,
  START_OPTIONS,
  VARIABLES,
  badOption,
  checkOptions,
  checkValue,
  duration,
  oneOf,
  settingsFromVariables,
  show,
  text,
  truth,
  wholeNumber,
};
