'use strict';
// Speaks up when nothing else will: a test that has no timeout hangs, or the tests are over and the
// process stays up. It has one unreferenced timer, which tests that get on keep putting off.

const { reachInternals } = require('../hooks/internals');
const { NOBODY, runAs } = require('../hooks/owners');
const { native } = require('../runtime/native');
const { withRealFs } = require('./real-fs');
const { hasFakeClock, say } = require('./start');

// Not a round number, so that it shares no list with the program's timers.
const LOOK_AFTER = 1001;
// For how long no promise has to settle. An interval may be counting towards an end.
const HANG = 2000;
const HANG_WITH_INTERVAL = 3000;
// For a test that waits for something that will come by itself, such as a child's exit.
const LONG_HANG = 30_000;
const IDLE_SHARE = 0.8;
const LASTING = 'server connection socket datagram pipe stdin watcher port'.split(' ');

/**
 * @typedef {object} Watched a test or a hook that may have no timeout
 * @property {string} name
 * @property {number} start
 * @property {import('./run').Attempt} [attempt] unless it is a hook
 * @property {() => boolean} isRunning
 * @property {() => boolean} [isUnlimited]
 * @property {typeof globalThis} global
 *
 * @typedef {{ isOver?: () => boolean, onLull?: () => unknown, tell?: (text: string) => void }} Lull
 */

/** @param {import('../trace/unfinished').Item} item of a test's own */
function patienceWith({ sort, amount, keepsAlive }) {
  const isTimer = sort === 'timeout' || sort === 'interval';
  if (!keepsAlive || LASTING.includes(sort) || (isTimer && amount >= LONG_HANG)) return HANG;
  return sort === 'interval' ? HANG_WITH_INTERVAL + amount : LONG_HANG;
}

class Holds {
  #run;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  #since = { time: 0, idle: 0, microtasks: 0 };
  /** For how long the thread has slept, and run no microtask. */
  #quiet = 0;
  /** @type {Watched[]} */
  #watched = [];
  /** @type {WeakSet<Watched>} */
  #told = new WeakSet();
  /** @type {Lull | undefined} */
  #lull;

  /** @param {import('./run').Run} run */
  constructor(run) {
    this.#run = run;
  }

  #lookLater() {
    const { now, idleTime, modules } = reachInternals();
    this.#since = { time: now(), idle: idleTime(), microtasks: native.countMicrotasks() };
    this.#timer = runAs(
      NOBODY,
      () =>
        this.#timer?.refresh() ?? modules.timers.setUnrefTimeout(() => this.#look(), LOOK_AFTER),
    );
  }

  #look() {
    const { now, idleTime } = reachInternals();
    const isIdle = idleTime() - this.#since.idle > IDLE_SHARE * (now() - this.#since.time);
    const isQuiet = isIdle && native.countMicrotasks() === this.#since.microtasks;
    this.#quiet = isQuiet ? this.#quiet + LOOK_AFTER : 0;
    this.#watched = this.#watched.filter(({ isRunning }) => isRunning());
    // A test that waits for a hook has not begun.
    const hooks = this.#watched.filter(({ attempt }) => attempt === undefined);
    const untold = () =>
      (hooks.length > 0 ? hooks : this.#watched).filter((each) => !this.#told.has(each));
    try {
      withRealFs(() => {
        if (this.#lull) this.#reportLull(this.#lull, isIdle);
        for (const watched of untold()) this.#reportHang(watched, now() - watched.start);
      });
    } catch {
      // A test may have stubbed a built-in, and must not fail of it here.
    }
    if (this.#lull || this.#watched.some((each) => !this.#told.has(each))) this.#lookLater();
  }

  /**
   * @param {Lull} lull
   * @param {boolean} isIdle
   */
  #reportLull({ isOver = () => true, onLull, tell = say }, isIdle) {
    if (!isOver()) return;
    onLull?.();
    // A runner that is busy may be on its way to the next file.
    if (!isIdle && onLull === undefined) return;
    this.#lull = undefined;
    const text = require('./waiting').describeHolders(this.#run);
    if (text) tell(text);
  }

  /**
   * @param {Watched} watched
   * @param {number} age
   */
  #reportHang(watched, age) {
    const { name, attempt, global, isUnlimited } = watched;
    if (age < HANG || attempt?.subtests || isUnlimited?.() === false) return;
    const { describeHang, unfinishedOf } = require('./waiting');
    const [run, owner] = [this.#run, attempt?.owner ?? NOBODY];
    const own = unfinishedOf(owner, run).map(patienceWith);
    if (age < LONG_HANG && this.#quiet < own.reduce((a, b) => Math.max(a, b), HANG)) return;
    this.#told.add(watched);
    const facts = { name, seconds: Math.floor(age / 1000), hasFakeTimers: hasFakeClock(global) };
    say(describeHang({ run, owner, test: attempt?.test }, facts));
  }

  /** @param {Omit<Watched, 'start'>} watched */
  watch(watched) {
    // Few run at a time, and the latest is the likeliest to have ended.
    while (this.#watched.at(-1)?.isRunning() === false) this.#watched.pop();
    this.#watched.push({ ...watched, start: reachInternals().now() });
    this.#quiet = 0;
    this.#lookLater();
  }

  /**
   * @param {import('./run').Attempt} attempt
   * @param {Pick<Watched, 'global' | 'isUnlimited'>} about
   */
  watchTest(attempt, about) {
    const isRunning = () => this.#run.running.has(attempt.owner);
    if (this.#watched.at(-1)?.attempt === attempt) this.#watched.pop();
    this.watch({ ...about, name: attempt.test.name, attempt, isRunning });
  }

  /** @param {Lull} [lull] */
  afterTests(lull = {}) {
    // A worker is ended by whoever started it.
    if (reachInternals().threadId !== 0 && !lull.onLull) return;
    this.#lull = lull;
    this.#lookLater();
  }

  expectTests() {
    this.#lull = undefined;
  }
}

exports.Holds = Holds;
