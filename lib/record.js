'use strict';
// `record(fn)`: records until the function and the one-shot work that it queued are done.

const { reachInternals } = require('./hooks/internals');
const followOneShotWork = require('./hooks/one-shot');
const owners = require('./hooks/owners');
const keepingRegExpStatics = require('./hooks/regexp-statics');
const { badOption, checkOptions, duration, MAX_DELAY, show, START_OPTIONS } = require('./options');
const { startRecorder } = require('./recorder');

const DEFAULT_TIMEOUT = 5000;

const RECORD_OPTIONS = {
  ...START_OPTIONS,
  timeout: duration,
  /** @type {import('./options').Rule<AbortSignal>} */
  signal: {
    expects: 'an AbortSignal',
    read: (value) =>
      typeof Object(value).aborted === 'boolean' &&
      typeof Object(value).addEventListener === 'function'
        ? /** @type {AbortSignal} */ (value)
        : undefined,
  },
};

/**
 * @param {unknown} thrown
 * @param {import('.').Trace} trace
 */
function withTrace(thrown, trace) {
  const property = { value: trace, configurable: true, writable: true };
  if (Object(thrown) === thrown && Reflect.defineProperty(Object(thrown), 'trace', property)) {
    return thrown;
  }
  // A string or a frozen error cannot carry it.
  const error = new Error(`the recorded function threw ${show(thrown)}`, { cause: thrown });
  return Object.defineProperty(error, 'trace', property);
}

/** @type {typeof import('.').record} */
function record(fn, options) {
  return new Promise((resolve, reject) => {
    if (typeof fn !== 'function') throw badOption(`record needs a function, not ${show(fn)}`);
    const {
      timeout = DEFAULT_TIMEOUT,
      signal,
      ...settings
    } = keepingRegExpStatics(() => checkOptions(options, RECORD_OPTIONS));
    const recorder = keepingRegExpStatics(() =>
      startRecorder({ detail: 'stacks', ...settings }, 'tasks'),
    );
    // Node's own classes, because a test may have replaced the global timers with fakes.
    const { Immediate, setUnrefTimeout } = reachInternals().modules.timers;
    const owner = owners.newOwner();
    const work = followOneShotWork(owner);
    /** @type {{ thrown: unknown } | undefined} */
    let failure;
    let isOver = false;
    let stopListening = () => {};

    function finish() {
      if (isOver) return;
      isOver = true;
      deadline.close();
      stopListening();
      work.stop();
      signal?.removeEventListener('abort', finish);
      const trace = recorder.stopFor(owner);
      if (failure) reject(withTrace(failure.thrown, trace));
      else resolve(trace);
    }

    // From a callback of its own, so that both queues have drained.
    function finishIfIdle() {
      if (!isOver && !work.isUnderWay()) finish();
    }

    function onSettled() {
      if (isOver) return;
      stopListening = owners.onWorkDone(() => new Immediate(finishIfIdle));
      new Immediate(finishIfIdle);
    }

    /** @param {unknown} thrown */
    function onFailure(thrown) {
      failure = { thrown };
      onSettled();
    }

    const deadline = setUnrefTimeout(finish, Math.min(timeout, MAX_DELAY)).ref();
    signal?.addEventListener('abort', finish);
    try {
      Promise.resolve(owners.runAs(owner, fn)).then(onSettled, onFailure);
    } catch (thrown) {
      onFailure(thrown);
    }
    if (signal?.aborted) finish();
  });
}

module.exports = { record };
