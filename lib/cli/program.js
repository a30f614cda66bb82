'use strict';
// What `looptrace run` is to start: a script, code, standard input, or a command.

const { fstatSync } = require('node:fs');
const { badOption, text, truth } = require('../options');
const { expectScript } = require('./arguments');

const PROGRAM_FLAGS = {
  eval: { ...text, short: 'e' },
  print: { ...text, short: 'p' },
  watch: truth,
};

/**
 * @param {{ code?: string, print?: string, watch?: boolean }} flags
 * @param {string[]} operands
 * @param {boolean} hasDashes
 */
function commandOf({ code, print, watch }, operands, hasDashes) {
  const source = print ?? code;
  const isScript = source === undefined && !hasDashes && operands.length > 0 && operands[0] !== '-';
  if (watch && !isScript)
    throw badOption('--watch needs a script; for a command, use: looptrace -- node --watch …');
  if (isScript) {
    expectScript(operands);
    // Clearing the screen would take the timeline with it.
    return [
      process.execPath,
      ...(watch ? ['--watch', '--watch-preserve-output'] : []),
      ...operands,
    ];
  }
  // Node takes a value that begins with a dash for an option.
  if (source !== undefined)
    return [
      process.execPath,
      print === undefined ? '-e' : '-p',
      source.replace(/^-/, ' -'),
      '--',
      ...operands,
    ];
  if (operands.length === 0 && (hasDashes || fstatSync(0).isCharacterDevice()))
    throw badOption('no script to run; see looptrace --help');
  return hasDashes ? operands : [process.execPath, '-', ...operands.slice(1)];
}

/**
 * Whether it runs its program again and again.
 * @param {string[]} command
 */
const restarts = (command) =>
  command.some((word) => /^(--watch(-path(=.*)?)?|watch|(.*\/)?nodemon)$/.test(word));

module.exports = { PROGRAM_FLAGS, commandOf, restarts };
