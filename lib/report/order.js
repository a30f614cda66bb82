'use strict';
// Proves that one step must come before another in every run. It argues only from who queued what,
// never from the places that this run happened to show.
//
// A "gap" is a callback together with the drains after it. A task's "root" is the callback, or the
// loose task, that it descends from by links whose timing cannot vary. A promise reaction is loose
// if the step that subscribed and the step that settled could come in either order.

const { Flag } = require('../native');
const { stepsOf } = require('./steps');

/**
 * @typedef {import('./steps').Step} Step
 * @typedef {'one-gap' | 'cause' | 'drains-first' | 'immediates' | 'timers' | 'check-first' | 'batch' | 'exit'} Rule
 * @typedef {Generator<Goal, Rule | false, import('../addon').Untyped>} Proof
 * @typedef {Generator<Goal, unknown, import('../addon').Untyped>} Goal
 */

// Callbacks that always run between a timers pass and the next check phase. A child's exit is not
// among them: `execFile` calls back from that or from a pipe's close, whichever is last.
const BEFORE_CHECK = new Set([
  'fs',
  'dns',
  'crypto',
  'zlib',
  'connect',
  'read',
  'accept',
  'http',
  'signal',
]);

/** @param {Step} step */
const isTimer = (step) => step.kind === 'timeout' || step.kind === 'interval';

/**
 * Runs a proof whose parts nest as deeply as a chain of callbacks is long.
 * @param {Goal} goal
 * @param {number} [budget] how many parts to try before giving up with `undefined`
 */
function solve(goal, budget = Number.POSITIVE_INFINITY) {
  const stack = [goal];
  let result;
  for (let spent = 0; stack.length > 0; spent++) {
    if (spent > budget) return undefined;
    const next = stack[stack.length - 1].next(result);
    result = next.done ? next.value : undefined;
    if (next.done) stack.pop();
    else stack.push(next.value);
  }
  return result;
}

class Prover {
  #steps;
  #timersWaitForCheck;
  /** @type {Map<number, Step>} */
  #roots = new Map();
  /** @type {Map<string, Rule | false>} */
  #proven = new Map();

  /** @param {import('../image').TraceImage} image */
  constructor(image) {
    this.#steps = stepsOf(image);
    // Before libuv 1.48, which came with Node 22, a timers pass also ran timers armed during it.
    const [major, minor] = image.info.uv.split('.').map(Number);
    this.#timersWaitForCheck =
      Number.parseInt(image.info.node, 10) >= 22 && major * 1000 + minor >= 1048;
  }

  /**
   * What a reaction waited for besides its cause.
   * @param {Step} task
   */
  #otherParty(task) {
    const other = task.cause === task.subscriber ? task.settler : task.subscriber;
    return other === task.cause ? 0 : other;
  }

  /**
   * Another input of Promise.all or Promise.race might have been the one that counts.
   * @param {Step} task
   */
  #isContested(task) {
    if (task.kind !== 'all' && task.kind !== 'race') return false;
    return (
      task.cause !== task.subscriber && this.#steps.get(task.subscriber)?.callback !== task.callback
    );
  }

  /**
   * The steps that a loose task always follows.
   * @param {Step} task
   */
  #prerequisites(task) {
    const isRace = task.kind === 'race' && this.#isContested(task);
    const ids = isRace ? [task.subscriber] : [task.cause, this.#otherParty(task)];
    return ids.flatMap((id) => this.#steps.get(id) ?? []);
  }

  /**
   * @param {Step} start
   * @returns {Generator<Goal, Step, import('../addon').Untyped>}
   */
  *#rootOf(start) {
    const passed = [];
    let step = start;
    while (step.type === 'task' && !this.#roots.has(step.id)) {
      passed.push(step.id);
      const otherId = this.#otherParty(step);
      // In a run, each step stands to the one before it as the last does.
      const first = otherId === 0 ? this.#steps.skipRun(step) : step;
      const cause = first === step ? this.#steps.get(step.cause) : first;
      const other = this.#steps.get(otherId);
      if (cause === undefined || this.#isContested(step)) break;
      if (otherId !== 0 && (other === undefined || !(yield this.#precedes(other, cause)))) break;
      step = cause;
    }
    const root = this.#roots.get(step.id) ?? step;
    for (const id of passed) this.#roots.set(id, root);
    return root;
  }

  /**
   * @param {Step} a
   * @param {Step} b
   * @returns {Proof}
   */
  *#precedes(a, b) {
    if (a.id >= b.id) return false;
    if (b.cause === a.id && !this.#isContested(b)) return 'cause';
    const key = `${a.id}<${b.id}`;
    if (!this.#proven.has(key)) this.#proven.set(key, yield this.#searchPrecedes(a, b));
    return this.#proven.get(key) ?? false;
  }

  /**
   * @param {Step} a
   * @param {Step} b
   * @returns {Proof}
   */
  *#searchPrecedes(a, b) {
    const rootOfA = yield this.#rootOf(a);
    const rootOfB = yield this.#rootOf(b);
    // A loose task can only come later than it did, so `b` may hang from one.
    for (let root = rootOfB; root.id >= rootOfA.id; ) {
      if (root.id === rootOfA.id) return 'one-gap';
      const isBound = root.type === 'task' && !(root.kind === 'race' && this.#isContested(root));
      const cause = isBound ? this.#steps.get(root.cause) : undefined;
      if (cause === undefined) break;
      root = yield this.#rootOf(cause);
    }
    for (const earlier of rootOfB.type === 'task' ? this.#prerequisites(rootOfB) : []) {
      const rule = earlier.id === a.id ? 'cause' : yield this.#precedes(a, earlier);
      if (rule) return rule;
    }
    return yield this.#gapPrecedes(rootOfA, b, false);
  }

  /**
   * Whether the gap in which `root` runs is over before `step`, or with `mayShare`, holds it.
   * @param {Step} root
   * @param {Step} step
   * @param {boolean} mayShare
   * @returns {Proof}
   */
  *#gapPrecedes(root, step, mayShare) {
    const later = yield this.#rootOf(step);
    if (later.id <= root.id) return later.id === root.id && mayShare && 'drains-first';
    const key = `${root.id}${mayShare ? '=' : '|'}${later.id}`;
    if (!this.#proven.has(key))
      this.#proven.set(key, yield this.#searchGaps(root, later, mayShare));
    return this.#proven.get(key) ?? false;
  }

  /**
   * @param {Step} root
   * @param {Step} later
   * @param {boolean} mayShare
   * @returns {Proof}
   */
  *#searchGaps(root, later, mayShare) {
    if (later.type === 'callback' && root.kind === 'script') return 'drains-first';
    const isCallback = later.type === 'callback';
    const causes = isCallback
      ? [this.#steps.get(later.cause) ?? []].flat()
      : this.#prerequisites(later);
    if (isCallback && root.type === 'callback') {
      const rule = yield this.#callbackRule(root, later);
      if (rule) return rule;
    }
    for (const cause of causes) {
      const rule = yield this.#gapPrecedes(root, cause, mayShare || isCallback);
      if (rule) return rule;
    }
    if (root.type === 'callback' || this.#isContested(root)) return false;

    // A loose task runs in the gap of whichever of its two parties is last.
    const parties = this.#prerequisites(root);
    /** @type {Rule | false} */
    let rule = false;
    for (const party of parties.length === 2 ? parties : []) {
      rule = yield this.#gapPrecedes(yield this.#rootOf(party), later, mayShare);
      if (!rule) return false;
    }
    return rule;
  }

  /**
   * The loop's own promises about two callbacks.
   * @param {Step} a
   * @param {Step} b
   * @returns {Proof}
   */
  *#callbackRule(a, b) {
    if (b.phase === 'main' && b.kind === 'unknown') return !(a.flags & Flag.UNREFERENCED) && 'exit';
    const causeOfA = this.#steps.get(a.cause);
    const causeOfB = this.#steps.get(b.cause);
    if (causeOfA === undefined || causeOfB === undefined) return false;

    const areImmediates = a.kind === 'immediate' && b.kind === 'immediate';
    if (areImmediates || (isTimer(a) && isTimer(b) && a.delay === b.delay)) {
      const isQueuedFirst = a.cause === b.cause || (yield this.#precedes(causeOfA, causeOfB));
      return isQueuedFirst && (areImmediates ? 'immediates' : 'timers');
    }
    if (a.kind !== 'immediate') return false;

    const queuedA = yield this.#rootOf(causeOfA);
    const queuedB = yield this.#rootOf(causeOfB);
    const checkIsNext =
      BEFORE_CHECK.has(queuedB.kind) || (isTimer(queuedB) && this.#timersWaitForCheck);
    if (isTimer(b) && checkIsNext)
      return (yield this.#gapPrecedes(queuedA, queuedB, true)) && 'check-first';

    const causeOfSibling =
      queuedB.kind === 'immediate' ? this.#steps.get(queuedB.cause) : undefined;
    if (causeOfSibling === undefined || queuedB.id === a.id) return false;
    return (yield this.#gapPrecedes(queuedA, causeOfSibling, true)) && 'batch';
  }

  /**
   * The rule by which `a` always comes before `b`, or `false`.
   * @param {Step} a
   * @param {Step} b
   * @param {number} [budget]
   */
  prove(a, b, budget) {
    return /** @type {Rule | false | undefined} */ (solve(this.#precedes(a, b), budget));
  }

  /** @param {Step} step */
  rootOf(step) {
    return /** @type {Step} */ (solve(this.#rootOf(step)));
  }
}

/** @param {import('../image').TraceImage} image */
const proverOf = (image) => new Prover(image);

module.exports = { isTimer, proverOf };
