'use strict';
// The course of an exploration: a run with no delay, the search, shrinking, and the proof by replay.

const { decisionsOf } = require('./decisions');
const { expectEngine } = require('./launch');
const { fewest, insteadOfStall, shortest } = require('./shrink');
const { planner } = require('./strategies');
const { expectMarks } = require('./traced');

/**
 * @typedef {import('./types').Decision} Decision
 * @typedef {import('./types').Failure} Failure
 * @typedef {import('./types').Finding} Finding
 * @typedef {import('./types').Plan} Plan
 * @typedef {import('./types').Run} Run
 * @typedef {{ runs: number, time: number, seed: number, jobs: number, maxDelay: number }} Options
 */

/** @type {Pick<Plan, 'clock' | 'skips'>[]} From the quickest to the one nearest to a plain run. */
const PACES = [
  { clock: 'virtual', skips: true },
  { clock: 'virtual', skips: false },
  { clock: 'real', skips: false },
];
const REPEATS = 3;
const REPLAYS = 5;
const MOST_SHORTENED = 4;

/** It fails with no delay at all. */
class FailsAnyway extends Error {
  /** @param {Run} run */
  constructor(run) {
    super();
    this.run = run;
  }
}

/** Its fields say how far it has come, and hold if it is interrupted. */
class Search {
  /** @type {'first' | 'search' | 'shrink' | 'replay'} */
  stage = 'first';
  tried = 0;
  /** @type {Finding | undefined} */
  finding;
  /** @type {{ number: number, failure: Failure, wasSkipping: boolean }[]} Those that no replay could bring back. */
  unconfirmed = [];
  #runs;
  #options;
  #flip;

  /**
   * @param {import('./runs').Runs} runs
   * @param {Options} options
   * @param {string[]} [flip]
   */
  constructor(runs, options, flip) {
    this.#runs = runs;
    this.#options = options;
    this.#flip = flip;
  }

  /** Finds the quickest pace at which the program passes. */
  async #runFirst() {
    for (let index = 0; ; index++) {
      const plan = { ...PACES[index], random: this.#options.seed, decisions: [] };
      const run = await this.#runs.run(plan, true);
      expectEngine(run.threads);
      if (run.failures.length === 0 && (run.marks?.length ?? 2) === 2) return run;
      if (index + 1 < PACES.length && run.cutOffAt === undefined) continue;
      expectMarks(run, this.#flip ?? []);
      throw new FailsAnyway(run);
    }
  }

  /**
   * @param {Plan} plan just the delays that a failing run had
   * @param {(run: Run) => Failure[]} newFailures
   */
  async #repeat(plan, newFailures) {
    for (let tries = 1; tries <= REPEATS; tries++) {
      const run = await this.#runs.run(plan);
      if (newFailures(run).length > 0) return { run, tries };
    }
    return undefined;
  }

  /**
   * @param {Finding} finding
   * @param {(run: Run) => boolean} isSame
   * @param {number} tries how often a plan must pass to count as passing
   */
  async #shrink(finding, isSame, tries) {
    /** @type {import('./shrink').Attempt} */
    const attempt = async (decisions) => {
      for (let left = tries - 1; ; left--) {
        const run = await this.#runs.run({ ...finding.plan, decisions });
        const fails = isSame(run);
        if (fails && decisions.length === 0) throw new FailsAnyway(run);
        if (fails) Object.assign(finding, { plan: run.plan, run });
        if (fails || left === 0) return { run, fails };
      }
    };
    if (finding.plan.decisions.length === 0) throw new FailsAnyway(finding.run);
    await fewest(finding.plan.decisions, attempt, this.#options.maxDelay);
    if (finding.plan.decisions.length > MOST_SHORTENED) return;
    for (let index = 0; index < finding.plan.decisions.length; ) {
      const result = await shortest(finding.plan.decisions, index, finding.run, attempt);
      if (result === undefined) continue;
      const plainer = insteadOfStall(result, this.#options.maxDelay);
      if (plainer && (await attempt(finding.plan.decisions.with(index, plainer))).fails) continue;
      finding.shortened.push(result);
      index++;
    }
  }

  /**
   * The shortest delays only just fail, so the schedule gets longer ones where those fail too.
   * @param {Finding} finding
   * @returns {Decision[][]}
   */
  #schedulesFor({ plan, shortened }) {
    if (shortened.length === 0) return [plan.decisions];
    const roomy = shortened.map(({ decision, least }) => ({
      ...decision,
      ms: Math.min(Math.ceil(least * 1.5 + 5), this.#options.maxDelay),
    }));
    return [roomy, shortened.map(({ decision }) => decision), plan.decisions];
  }

  /**
   * Replays as `looptrace replay` does, with no wait skipped.
   * @param {Finding} finding
   * @param {(run: Run) => boolean} isSame
   */
  async #replay(finding, isSame) {
    const waited = { ...finding.plan, skips: false };
    for (const decisions of this.#schedulesFor(finding)) {
      const replays = { tried: 0, failed: 0 };
      /** @type {Run | undefined} */
      let failed;
      // Two that pass are enough to move on, and a hang is slow to show.
      const wanted = finding.failure.isHang ? 2 : REPLAYS;
      while (replays.tried < wanted && (replays.failed > 0 || replays.tried < 2)) {
        const run = await this.#runs.run({ ...waited, decisions }, true);
        replays.tried++;
        if (isSame(run)) [failed, replays.failed] = [run, replays.failed + 1];
      }
      if (failed && replays.failed > (finding.replays?.failed ?? 0))
        Object.assign(finding, { plan: failed.plan, failed, replays });
      if (replays.failed === wanted) break;
    }
    if (finding.failed === undefined) return false;
    const passed = await this.#runs.run({ ...waited, decisions: [] }, true);
    if (passed.failures.length === 0) finding.passed = passed;
    return true;
  }

  /**
   * Whether a failing run leads to a finding.
   * @param {Run} failed
   */
  async #pursue(failed) {
    /** @param {Run} run */
    const newFailures = ({ failures }) =>
      failures.filter(
        ({ outline }) =>
          this.unconfirmed.filter(({ failure }) => failure.outline === outline).length < 2,
      );
    const [seen] = newFailures(failed);
    if (seen === undefined) return false;
    const { plan } = failed;
    /** @type {Finding} */
    const finding = {
      number: this.tried,
      foundAfter: performance.now(),
      failure: seen,
      plan: {
        clock: plan.clock,
        skips: plan.skips,
        random: plan.random,
        decisions: decisionsOf(failed),
      },
      run: failed,
      shortened: [],
    };
    [this.finding, this.stage] = [finding, 'shrink'];

    const repeat = await this.#repeat(finding.plan, newFailures);
    if (repeat) {
      const again = newFailures(repeat.run);
      // A message that changes each time cannot tell one failure from another.
      const key = again.some(({ signature }) => signature === seen.signature)
        ? 'signature'
        : 'outline';
      const failure = again.find((each) => each[key] === seen[key]) ?? again[0];
      const sameIn = (/** @type {Run} */ run) =>
        run.failures.find((each) => each[key] === failure[key]);
      Object.assign(finding, { failure, run: repeat.run });
      await this.#shrink(finding, (run) => Boolean(sameIn(run)), repeat.tries);
      this.stage = 'replay';
      if (await this.#replay(finding, (run) => Boolean(sameIn(run)))) {
        finding.failure = sameIn(finding.failed ?? finding.run) ?? failure;
        return true;
      }
    }
    this.unconfirmed.push({
      number: this.tried,
      failure: finding.failure,
      wasSkipping: repeat !== undefined && plan.skips,
    });
    [this.finding, this.stage] = [undefined, 'search'];
    return false;
  }

  async run() {
    const { runs, time, jobs } = this.#options;
    const first = await this.#runFirst();
    this.#runs.first = first;
    this.stage = 'search';
    const plans = planner(first, this.#options);
    for (let spent = 0; this.tried < runs && spent < time; ) {
      const began = performance.now();
      const length = Math.min(jobs, runs - this.tried);
      const batch = await Promise.allSettled(
        Array.from({ length }, async () => this.#runs.run(plans.next())),
      );
      spent += performance.now() - began;
      for (const outcome of batch) {
        if (outcome.status === 'rejected') throw outcome.reason;
        this.tried++;
        if (await this.#pursue(outcome.value)) return;
        if (outcome.value.failures.length === 0) plans.learn(outcome.value);
      }
    }
  }
}

exports.FailsAnyway = FailsAnyway;
exports.Search = Search;
