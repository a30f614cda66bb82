'use strict';
// Small questions about a node.

const { Trait, is } = require('../trace/kinds');

/** @typedef {import('./types').Node} Node */

/** @param {Node} node */
const isCallback = ({ order, step }) => order === -1 && step.type === 'callback';

/**
 * The links by which it was run or queued in this run, and those of the other types that are named.
 * @param {Node} node
 * @param {...import('./types').LinkType} types
 */
function causesOf(node, ...types) {
  const { home, waits, follows } = node.links();
  return [...(home ? [home] : []), ...waits, ...follows.filter(({ type }) => types.includes(type))];
}

/**
 * A handle's callback is only named for a listener, and runs Node's code around that.
 * @param {import('../trace/row').Row} step
 */
const runsUsersFunction = (step) => step.fn?.origin === 'user' && !is(step, Trait.HANDLE);

module.exports = { runsUsersFunction, causesOf, isCallback };
