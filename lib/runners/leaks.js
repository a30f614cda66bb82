'use strict';
// Which of the work that outlives its test is a leak, and which tests it ran during.

const { endOwner, EVERYONE, takeStrays, waitingFor } = require('../hooks/owners');
const { followCancellations, followRequests } = require('./handles');

/**
 * @typedef {import('../hooks/owners').Waiting} Waiting
 * @typedef {import('./run').Attempt} Attempt
 *
 * @typedef {object} Leak the work of one test that one line queued, with all that it leads to
 * @property {import('./run').Test} test
 * @property {Waiting} work
 * @property {number} runs
 * @property {import('./run').Test | undefined} victim the first test that it ran during
 * @property {number} victims
 * @property {boolean} isPending
 * @property {Set<string>} sequels the other work that it led to
 */

/**
 * Node's work for a line of the user's, and a dependency's bookkeeping, often trail a test by a few
 * ticks. Nobody could wait for those, so they do not count.
 * @param {Waiting} work
 */
function isAskedFor({ kind, fn, site, isInherited, runs }) {
  if (fn?.origin === 'user') return true;
  if (fn?.origin === 'looptrace') return false;
  const isUsersLine = site?.origin === 'user' && !isInherited;
  switch (kind) {
    case 'timeout':
    case 'interval':
      // A debounce or a retry sets its next timer with none of the user's code on the stack.
      return (
        isUsersLine ||
        fn?.origin === 'dependency' ||
        (site?.origin === 'dependency' && !isInherited)
      );
    case 'immediate':
    case 'http':
      return isUsersLine;
    case 'fs':
      // One request of Node's own is a stream that closes its file.
      return isUsersLine || (site !== undefined && runs > 1);
    case 'dns':
    case 'crypto':
    case 'connect':
    case 'process':
      return site !== undefined;
    default:
      return false;
  }
}

/**
 * What may follow a test's last line without harm, as long as the next test has not begun.
 * @param {Waiting} work
 */
const trails = ({ kind, site }) =>
  ['tick', 'microtask', 'then', 'await'].includes(kind) ||
  (kind === 'immediate' && site?.origin !== 'user');

/** @param {Waiting} work */
function keyOf({ owner, kind, fn, site }) {
  // The requests of one call of `fs` each have a callback of their own, and are one leak.
  const places = kind === 'fs' && site ? [site] : [fn, site];
  return [owner, kind, ...places.flatMap((at) => [at?.file, at?.line])].join('\n');
}

class Leaks {
  #run;
  #requests;
  #cancellations = followCancellations();
  /** @type {Map<string, Leak>} */
  #known = new Map();
  /** @type {Set<Leak>} */
  #unreported = new Set();
  /** @type {Map<number, Leak>} by stray, the leak that it is or descends from */
  #roots = new Map();

  /** @param {import('./run').Run} run */
  constructor(run) {
    this.#run = run;
    this.#requests = followRequests(
      (owner) => run.running.has(owner),
      (work) => this.#noteRun(work),
    );
  }

  /** @param {Waiting} work */
  #leakOf(work) {
    const test = this.#run.tests.get(work.owner);
    if (test === undefined || !isAskedFor(work) || this.#run.isRunners(work)) return;
    if (this.#cancellations.covers(work)) return;
    const root = this.#roots.get(work.lineage);
    const key = keyOf(work);
    if (root?.test === test && keyOf(root.work) !== key) return root;

    let leak = this.#known.get(key);
    if (leak === undefined) {
      leak = {
        test,
        work,
        runs: 0,
        victim: undefined,
        victims: 0,
        isPending: false,
        sequels: new Set(),
      };
      this.#known.set(key, leak);
      this.#unreported.add(leak);
    }
    if (work.fn?.origin === 'user') leak.work = work;
    return leak;
  }

  /** @param {Waiting} work */
  #noteRun(work) {
    const isTrailing = this.#run.running.has(work.owner) && trails(work);
    const leak = isTrailing ? undefined : this.#leakOf(work);
    const root = leak ?? this.#roots.get(work.lineage);
    if (root) this.#roots.set(work.asyncId, root);
    if (leak === undefined) return;
    if (keyOf(leak.work) === keyOf(work)) leak.runs += work.runs;
    else leak.sequels.add(keyOf(work));
    for (const attempt of this.#run.running.values()) {
      if (attempt.owner === work.owner || attempt.subtests > 0 || attempt.intruders.has(leak))
        continue;
      attempt.intruders.add(leak);
      leak.victim ??= attempt.test;
      leak.victims++;
    }
  }

  /** Call it before the set of running tests changes. */
  collect() {
    for (const work of takeStrays()) this.#noteRun(work);
  }

  /** @param {number} owner whose work counts as late from now on */
  endTest(owner) {
    endOwner(owner);
    this.#requests.abandon(owner);
    this.#cancellations.note(owner);
  }

  /** The leaks that no call has returned yet, with the work that has still not run. */
  take() {
    this.collect();
    const pending = [...waitingFor(EVERYONE), ...this.#requests.takeUnanswered()];
    for (const work of pending.filter(({ owner }) => !this.#run.running.has(owner))) {
      const leak = this.#leakOf({ ...work, runs: 0 });
      if (leak && keyOf(leak.work) === keyOf(work)) leak.isPending = true;
      else leak?.sequels.add(keyOf(work));
    }
    this.#cancellations.releaseChildren();
    const leaks = [...this.#unreported];
    this.#unreported.clear();
    return leaks;
  }
}

exports.Leaks = Leaks;
