'use strict';
// The LOOPTRACE_ variables of a test run: those of any recorder, and three more.

const { checkValue, oneOf, settingsFromVariables, text, truth } = require('../options');

/**
 * Choices that also take a yes or a no.
 * @template {string} T
 * @param {T[]} choices
 * @param {T} yes
 * @param {T} no
 * @returns {import('../options').Rule<T>}
 */
function switchOf(choices, yes, no) {
  const { expects, read } = oneOf(choices);
  return {
    expects,
    read(value) {
      const isOn = truth.read(value, true);
      return isOn === undefined ? read(value, true) : isOn ? yes : no;
    },
  };
}

/** @param {NodeJS.ProcessEnv} env */
function testSettings(env) {
  /**
   * @template T
   * @param {string} name
   * @param {import('../options').Rule<T>} rule
   */
  const variable = (name, rule) =>
    env[name]?.trim() ? checkValue(name, env[name], rule, true) : undefined;

  return {
    recorder: {
      detail: /** @type {import('..').Detail} */ ('stacks'),
      console: true,
      ...settingsFromVariables(env),
    },
    annotate:
      variable('LOOPTRACE_ANNOTATE', switchOf(['failed', 'all'], 'all', 'failed')) ?? 'failed',
    leaks:
      variable('LOOPTRACE_LEAKS', switchOf(['report', 'fail', 'accept', 'off'], 'report', 'off')) ??
      'report',
    baseline: variable('LOOPTRACE_BASELINE', text),
  };
}

module.exports = { testSettings };
