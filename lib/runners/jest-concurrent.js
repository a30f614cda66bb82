'use strict';
// Jest 30 calls a concurrent test's function in that test's turn. Jest 29 calls all of a file's at
// its start, with no event, and replaces each with a function that returns the call's promise. The
// test's turn, with its events and time limit, then only waits for that, and has no hooks.

/** @typedef {import('../runtime/addon').Untyped} Untyped */

const { nextTick } = process;

/**
 * @param {Untyped} block
 * @returns {Untyped[]}
 */
const concurrentTestsIn = ({ children }) =>
  children.flatMap((/** @type {Untyped} */ child) => {
    if (child.type === 'describeBlock') return concurrentTestsIn(child);
    return child.concurrent ? [child] : [];
  });

/**
 * A stand-in for `fn`, with the same properties and no stack frame, whose owner is chosen when it
 * is called.
 * @param {Function} fn
 * @param {() => import('./run').Attempt | undefined} chooseAttempt
 */
function ownOnCall(fn, chooseAttempt) {
  const { frameless } = require('../hooks/patch');
  const { apply } = Reflect;
  return new Proxy(fn, { apply: frameless(apply, () => chooseAttempt()?.own(apply) ?? apply) });
}

/**
 * Tells `listener` when a function that Jest 29 has called early is done, and so are the microtasks
 * that trail it. It watches Jest's promise, since `then` may set off what the test has returned.
 * @param {Untyped} test
 * @param {(hasPassed: boolean) => void} listener
 */
function whenSettled(test, listener) {
  test.fn().then(
    () => nextTick(listener, !test.failing),
    () => nextTick(listener, Boolean(test.failing)),
  );
}

module.exports = { concurrentTestsIn, ownOnCall, whenSettled };
