'use strict';
// Each test records into a ring of its own, so that its trace holds that test and no earlier one.
// Every ring costs a write for each event, so past a few, concurrent tests share the newest.

const { native } = require('../runtime/native');
const { startRecorder } = require('../recorder');
const { say } = require('./start');

const MOST_RINGS = 4;

/** @typedef {{ recorder: ReturnType<typeof startRecorder>, users: number, isShared: boolean }} Ring */

class Rings {
  #settings;
  /** @type {Ring[]} */
  #open = [];
  /** @type {Ring['recorder'] | undefined} */
  #lasting;

  /** @param {import('../options').Settings} settings */
  constructor(settings) {
    this.#settings = settings;
  }

  /** Keeps the probes on between tests. With `dir` or `stall` it is a flight recorder too. */
  #begin() {
    const { dir, stall, detail } = this.#settings;
    const leastDetail = detail === 'stacks' ? detail : 'tasks';
    try {
      if (dir !== undefined) return startRecorder(this.#settings, leastDetail);
    } catch (error) {
      say(`looptrace: no flight recording: ${/** @type {Error} */ (error).message}`);
    }
    return startRecorder({ bufferSize: native.constants.minRing, stall }, leastDetail);
  }

  /** Call it before a file of tests loads, so that what its top level opens is seen. */
  prepare() {
    this.#lasting ??= this.#begin();
  }

  take() {
    this.prepare();
    if (this.#open.length < MOST_RINGS) {
      const { detail, bufferSize, console } = this.#settings;
      this.#open.push({
        recorder: startRecorder({ detail, bufferSize, console }),
        users: 0,
        isShared: false,
      });
    }
    const ring = this.#open[this.#open.length - 1];
    ring.isShared ||= ring.users > 0;
    ring.users++;
    return ring;
  }

  /** @param {Ring} ring */
  release(ring) {
    if (--ring.users > 0) return;
    this.#open.splice(this.#open.indexOf(ring), 1);
    ring.recorder.discard();
  }
}

module.exports = { Rings };
