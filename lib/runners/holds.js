'use strict';
// Speaks up when nothing else will: a test that has no timeout hangs, or the tests are over and the
// process stays up. It has one unreferenced timer, which tests that get on keep putting off.

const { reachInternals } = require('../hooks/internals');
const { runAs } = require('../hooks/owners');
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
 * @typedef {import('./run').Attempt} Attempt
 * @typedef {{ global: typeof globalThis, isUnlimited?: () => boolean }} Watched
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
  /** @type {WeakMap<Attempt, Watched>} */
  #watched = new WeakMap();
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
      0,
      () =>
        this.#timer?.refresh() ?? modules.timers.setUnrefTimeout(() => this.#look(), LOOK_AFTER),
    );
  }

  #look() {
    const { now, idleTime } = reachInternals();
    const isIdle = idleTime() - this.#since.idle > IDLE_SHARE * (now() - this.#since.time);
    const isQuiet = isIdle && native.countMicrotasks() === this.#since.microtasks;
    this.#quiet = isQuiet ? this.#quiet + LOOK_AFTER : 0;
    const attempts = [...this.#run.running.values()].filter((each) => this.#watched.has(each));
    try {
      withRealFs(() => {
        if (this.#lull) this.#reportLull(this.#lull, isIdle);
        for (const attempt of attempts) this.#reportHang(attempt, now() - attempt.start);
      });
    } catch {
      // A test may have stubbed a built-in, and must not fail of it here.
    }
    if (this.#lull || attempts.some((each) => this.#watched.has(each))) this.#lookLater();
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
   * @param {Attempt} attempt
   * @param {number} age
   */
  #reportHang(attempt, age) {
    const { global, isUnlimited } = /** @type {Watched} */ (this.#watched.get(attempt));
    if (age < HANG || attempt.subtests > 0 || isUnlimited?.() === false) return;
    const { describeHang, unfinishedOf } = require('./waiting');
    const patience = Math.max(HANG, ...unfinishedOf(attempt.owner, this.#run).map(patienceWith));
    if (age < LONG_HANG && this.#quiet < patience) return;
    this.#watched.delete(attempt);
    say(
      describeHang(attempt, {
        seconds: Math.floor(age / 1000),
        hasFakeTimers: hasFakeClock(global),
      }),
    );
  }

  /**
   * @param {Attempt} attempt that may have no timeout
   * @param {Watched} watched
   */
  watch(attempt, watched) {
    this.#watched.set(attempt, watched);
    this.#quiet = 0;
    this.#lookLater();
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
