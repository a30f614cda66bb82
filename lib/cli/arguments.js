'use strict';
// Reads a subcommand's arguments, with the rules that the library uses for the same options.

const fs = require('node:fs');
const path = require('node:path');
const { parseArgs } = require('node:util');
const { badOption, checkValue, truth, wholeNumber } = require('../options');

/**
 * @typedef {import('../options').Rule<unknown> & { short?: string, takesTwo?: boolean }} Flag
 * One whose rule is `truth` takes no value.
 */

const MANIFEST = path.join(__dirname, '../../package.json');

const TIMELINE_FLAGS = {
  all: truth,
  /** @type {import('../options').Rule<number>} */
  limit: {
    expects: 'a number of lines, or all',
    read: (value) =>
      /^(all|none|0|infinity)$/i.test(String(value))
        ? Number.POSITIVE_INFINITY
        : wholeNumber(1).read(value, true),
  },
};

/** @param {string} text */
const answer = (text) => Object.assign(new Error(text), { code: 'ERR_LOOPTRACE_ANSWERED' });

/**
 * @template {Record<string, Flag>} Flags
 * @param {string[]} args
 * @param {Flags} flags
 * @param {boolean} [endAtOperand] whether the first operand ends the options, as a script does
 * @returns {{
 *   values: { [Name in keyof Flags]?: Flags[Name] extends import('../options').Rule<infer T> ? T : never },
 *   seconds: Record<string, string>,
 *   operands: string[],
 *   hasDashes: boolean,
 * }}
 */
function readArguments(args, flags, endAtOperand = false) {
  /** @type {NonNullable<import('node:util').ParseArgsConfig['options']>} */
  const options = {
    help: { type: 'boolean', short: 'h' },
    version: { type: 'boolean', short: 'v' },
  };
  for (const [name, { short, read }] of Object.entries(flags)) {
    options[name] = { type: read === truth.read ? 'boolean' : 'string', ...(short && { short }) };
  }
  const tokensOf = (/** @type {string[]} */ words) =>
    parseArgs({ args: words, options, strict: false, tokens: true }).tokens;

  /** @type {import('../runtime/addon').Untyped} */
  const values = {};
  /** @type {Record<string, string>} The second value of each flag that takes two. */
  const seconds = {};
  const operands = [];
  let rest = args;
  for (let tokens = tokensOf(rest), token = tokens.shift(); token; token = tokens.shift()) {
    if (token.kind !== 'option') {
      const hasDashes = token.kind === 'option-terminator';
      if (endAtOperand)
        return {
          values,
          seconds,
          operands: rest.slice(token.index + Number(hasDashes)),
          hasDashes,
        };
      if (token.kind === 'positional') operands.push(token.value);
      continue;
    }
    const { rawName } = token;
    const name = rawName.startsWith('--no-') ? token.name.slice('no-'.length) : token.name;
    if (name === 'help') throw answer(require('./help'));
    if (name === 'version') throw answer(JSON.parse(fs.readFileSync(MANIFEST, 'utf8')).version);
    if (!Object.hasOwn(flags, name) || (name !== token.name && options[name].type !== 'boolean'))
      throw badOption(`unknown option ${rawName}; see looptrace --help`);
    const value =
      token.value ?? (options[name].type === 'boolean' ? !rawName.startsWith('--no-') : undefined);
    if (value === undefined) throw badOption(`${rawName} needs a value: ${flags[name].expects}`);
    values[name] = checkValue(rawName, value, flags[name], true);
    if (!flags[name].takesTwo) continue;
    // `parseArgs` would take it for an operand or an option.
    [seconds[name], ...rest] = rest.slice(token.index + (token.inlineValue ? 1 : 2));
    if (seconds[name] === undefined) throw badOption(`${rawName} needs ${flags[name].expects}`);
    tokens = tokensOf(rest);
  }
  return { values, seconds, operands, hasDashes: false };
}

/**
 * @param {string[]} operands
 * @param {string} usage such as `why FILE A B`
 */
function expectOperands(operands, usage) {
  if (operands.length !== usage.split(' ').length - 1) throw badOption(`usage: looptrace ${usage}`);
  return operands;
}

/**
 * @param {string[]} operands a script and its arguments
 * @param {string} [subcommand]
 */
function expectScript(operands, subcommand = '') {
  const [script] = operands;
  try {
    // Node's own search, which also finds `app` and `.`.
    require.resolve(path.resolve(script));
  } catch {
    const command = ['looptrace', subcommand, '--', ...operands].filter(Boolean).join(' ');
    throw new Error(`cannot find the script ${script}; for a command, use: ${command}`);
  }
}

module.exports = { TIMELINE_FLAGS, expectOperands, expectScript, readArguments };
