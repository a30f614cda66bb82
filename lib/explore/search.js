'use strict';
// The course of an exploration: a run with no delay, and then one plan after another.

const { expectEngine } = require('./launch');
const { noted } = require('./log');
const { FailsAnyway, Pursuit } = require('./pursuit');
const { planner } = require('./strategies');
const { expectMarks } = require('./traced');

/**
 * @typedef {import('./types').Plan} Plan
 * @typedef {import('./types').Run} Run
 * @typedef {{ runs: number, time: number, seed: number, jobs: number, maxDelay: number }} Options
 */

// The first run hangs if it prints nothing for this long, or less once skipping has not ended it.
const FIRST_SILENCE = 60_000;
const SILENCE_ONCE_STUCK = 10_000;

/**
 * From the quickest first run to the one nearest to a plain run. A seed that was used before may
 * repeat the names of files that are still there, so only the first has the search's.
 * @param {number} seed
 * @returns {Plan[]}
 */
function firstPlans(seed) {
  const fresh = () => Math.floor(Math.random() * 2 ** 32);
  return [
    { clock: 'virtual', skips: true, random: seed, decisions: [] },
    { clock: 'virtual', skips: true, random: fresh(), decisions: [] },
    { clock: 'virtual', skips: false, random: fresh(), decisions: [] },
    { clock: 'real', skips: false, random: fresh(), decisions: [] },
  ];
}

/** Its fields say how far it has come, and hold if it is interrupted. */
class Search {
  tried = 0;
  /** With `--flip`, how many of those lacked one of the two marks. */
  unmarked = 0;
  /** @type {Pursuit | undefined} Of the failure that is being shrunk, or that was found. */
  pursuit;
  /** @type {Map<string, import('./types').Dismissed>} By signature. */
  dismissed = new Map();
  #runs;
  #options;
  #flip;
  /** @type {Partial<Plan>} */
  #overrides = {};
  /** @type {Pursuit | undefined} Of a flip that was seen, and did not come again. */
  #unrepeated;

  /**
   * @param {import('./runs').Runs} runs
   * @param {Options} options
   * @param {string[]} [flip]
   */
  constructor(runs, options, flip = []) {
    this.#runs = runs;
    this.#options = options;
    this.#flip = flip;
  }

  async #runFirst() {
    let silence = FIRST_SILENCE;
    for (const plans = firstPlans(this.#options.seed); ; plans.shift()) {
      const run = await this.#runs.run(plans[0], { isTraced: true, silence });
      if (noted(run.threads, 'stuck').length > 0) silence = SILENCE_ONCE_STUCK;
      const wasCutOff = run.cutOffAt !== undefined;
      if (!wasCutOff) expectEngine(run.threads);
      if (run.failures.length === 0 && (run.marks?.length ?? 2) === 2) return run;
      if (plans.length > 1 && !wasCutOff) continue;
      expectMarks(run, this.#flip);
      throw new FailsAnyway(run);
    }
  }

  /**
   * Whether a run leads to a finding.
   * @param {Run} run
   */
  async #pursue(run) {
    for (const failure of run.failures) {
      const known = this.dismissed.get(failure.signature);
      known?.runs.push(this.tried);
      this.pursuit = new Pursuit(this.#runs, this.#options.maxDelay, {
        run,
        failure,
        number: this.tried,
      });
      const reason = await this.pursuit.run();
      this.dismissed.delete(failure.signature);
      if (reason === undefined) return true;
      this.dismissed.set(failure.signature, { failure, reason, runs: known?.runs ?? [this.tried] });
      if (reason === 'once' && run.marks?.length === 2) this.#unrepeated ??= this.pursuit;
      this.pursuit = undefined;
      // What misled once would do so again, and hide a real failure of the same kind.
      if (reason === 'clock') this.#overrides.clock = 'fine';
      if (reason === 'skipping') this.#overrides.skips = false;
      // The other tests that failed get their turn in later runs.
      break;
    }
    return false;
  }

  async run() {
    const { runs, time, jobs } = this.#options;
    this.#runs.first = await this.#runFirst();
    const plans = planner(this.#runs.first, this.#options);
    for (let spent = 0; this.tried < runs && spent < time; ) {
      const began = performance.now();
      const length = Math.min(jobs, runs - this.tried);
      const batch = await Promise.allSettled(
        Array.from({ length }, async () => this.#runs.run({ ...plans.next(), ...this.#overrides })),
      );
      spent += performance.now() - began;
      for (const outcome of batch) {
        if (outcome.status === 'rejected') throw outcome.reason;
        this.tried++;
        if (Number(outcome.value.marks?.length) < 2) this.unmarked++;
        if (await this.#pursue(outcome.value)) return;
        plans.learn(outcome.value);
      }
    }
    // Two marks that have changed places once can do so, whatever the cause.
    if (this.#unrepeated === undefined) return;
    this.pursuit = this.#unrepeated;
    this.pursuit.finding.isUnrepeated = true;
    this.dismissed.clear();
  }
}

exports.Search = Search;
