'use strict';
// Leads from one failing run to a finding: it repeats the run, shrinks it, and proves by replays
// that the delays are the cause and that the engine is not.

const { decisionsOf } = require('./decisions');
const { noted } = require('./log');
const { fewest, insteadOfStall, shortest } = require('./shrink');

/**
 * @typedef {import('./types').Decision} Decision
 * @typedef {import('./types').Dismissal} Dismissal
 * @typedef {import('./types').Failure} Failure
 * @typedef {import('./types').Finding} Finding
 * @typedef {import('./types').Run} Run
 */

const REPEATS = 3;
const MOST_SHORTENED = 4;
// On a busy machine, a thread that blocks moves the clock by tens of milliseconds.
const MARGINS = [100, 5];
const REPLAYS = 5;
const REPLAYS_OF_HANG = 2;
const CONTROLS = 10;
// A delay may have led the program to a long wait of its own, such as a back-off.
const PATIENCE = 20_000;

/** @param {Run} run */
const hasSkipped = ({ threads }) => noted(threads, 'skipped').length > 0;

/** It fails with no delay at all. */
class FailsAnyway extends Error {
  /** @param {Run} run */
  constructor(run) {
    super();
    this.run = run;
  }
}

class Pursuit {
  /** @type {'shrink' | 'replay'} */
  stage = 'shrink';
  /** @type {Finding} As far as it has come. */
  finding;
  #runs;
  #maxDelay;
  /** @type {'signature' | 'outline'} */
  #likeness = 'signature';
  /** How often a plan must pass to count as passing. */
  #tries = 1;

  /**
   * @param {import('./runs').Runs} runs
   * @param {number} maxDelay
   * @param {{ run: Run, failure: Failure, number: number }} failed
   */
  constructor(runs, maxDelay, { run, failure, number }) {
    const { clock, skips, random } = run.plan;
    const plan = { clock, skips, random, decisions: decisionsOf(run) };
    this.finding = { number, foundAfter: performance.now(), failure, plan, run, shortened: [] };
    this.#runs = runs;
    this.#maxDelay = maxDelay;
  }

  /** @param {Run} run */
  #sameIn({ failures }) {
    return failures.find((each) => each[this.#likeness] === this.finding.failure[this.#likeness]);
  }

  /**
   * Runs just the delays that the run had.
   * @returns {Promise<Dismissal | undefined>}
   */
  async #repeat() {
    const { finding } = this;
    const { plan } = finding;
    const patience = finding.run.cutOffAt === undefined ? 0 : PATIENCE;
    // A program that names its files by `Math.random` may trip over those of the run before.
    const plans = [plan, ...Array(REPEATS - 1).fill({ ...plan, random: undefined })];
    /** @type {Run[]} */
    const runs = [];
    for (const each of plans) {
      const run = await this.#runs.run(each, { patience });
      runs.push(run);
      if (this.#sameIn(run)) break;
      if (patience > 0 && run.cutOffAt === undefined) {
        this.#runs.slowest = Math.max(this.#runs.slowest, run.took);
        return 'slow';
      }
    }
    // A message that changes each time cannot tell one failure from another.
    if (!runs.some((run) => this.#sameIn(run))) this.#likeness = 'outline';
    const run = runs.findLast((each) => this.#sameIn(each));
    if (run === undefined) return 'once';
    this.#tries = 1 + runs.filter(({ failures }) => failures.length === 0).length;
    Object.assign(finding, { plan: run.plan, run });
    return undefined;
  }

  /** @type {import('./shrink').Attempt} */
  #attempt = async (decisions) => {
    for (let left = this.#tries - 1; ; left--) {
      const run = await this.#runs.run({ ...this.finding.plan, decisions });
      const fails = this.#sameIn(run) !== undefined;
      if (fails && decisions.length === 0) throw new FailsAnyway(run);
      if (fails) Object.assign(this.finding, { plan: run.plan, run });
      if (fails || left === 0) return { run, fails };
    }
  };

  async #shrink() {
    const { finding } = this;
    await fewest(finding.plan.decisions, this.#attempt, this.#maxDelay);
    if (finding.plan.decisions.length > MOST_SHORTENED) return;
    for (let index = 0; index < finding.plan.decisions.length; ) {
      const result = await shortest(finding.plan.decisions, index, finding.run, this.#attempt);
      if (result === undefined) continue;
      const plainer = insteadOfStall(result, this.#maxDelay);
      const instead = plainer && (await this.#attempt(finding.plan.decisions.with(index, plainer)));
      if (instead?.fails) continue;
      finding.shortened.push(result);
      index++;
    }
  }

  /**
   * The shortest delays only just fail, so the schedule gets longer ones where those fail too.
   * @returns {Decision[][]}
   */
  #schedules() {
    const { plan, shortened } = this.finding;
    if (shortened.length === 0) return [plan.decisions];
    const roomy = MARGINS.map((margin) =>
      shortened.map(({ decision, least }) => ({
        ...decision,
        ms: Math.min(Math.ceil(least * 1.5 + margin), this.#maxDelay),
      })),
    );
    const all = [...roomy, shortened.map(({ decision }) => decision), plan.decisions];
    return [...new Map(all.map((each) => [JSON.stringify(each), each])).values()];
  }

  /**
   * Replays as `looptrace replay` does, with no wait skipped, and keeps the schedule that does best.
   * @param {Decision[][]} schedules
   */
  async #replay(schedules) {
    const { finding } = this;
    const wanted = finding.failure.isHang ? REPLAYS_OF_HANG : REPLAYS;
    for (const decisions of schedules) {
      const replays = { tried: 0, failed: 0 };
      /** @type {Run | undefined} */
      let failed;
      // Two that pass are enough to move on.
      while (replays.tried < (replays.failed > 0 ? wanted : 2)) {
        const plan = { ...finding.plan, skips: false, decisions };
        const run = await this.#runs.run(plan, { isTraced: true });
        replays.tried++;
        if (this.#sameIn(run)) [failed, replays.failed] = [run, replays.failed + 1];
      }
      if (failed && replays.failed > (finding.replays?.failed ?? 0))
        Object.assign(finding, {
          plan: failed.plan,
          failure: this.#sameIn(failed),
          failed,
          replays,
        });
      if (replays.failed === wanted) return;
    }
  }

  /** A failure that comes and goes under the same delays may have nothing to do with them. */
  async #control() {
    const { finding } = this;
    const isSure = finding.replays?.failed === finding.replays?.tried;
    for (let left = isSure ? 1 : CONTROLS; left > 0; left--) {
      const run = await this.#runs.run({ ...finding.plan, decisions: [] }, { isTraced: true });
      if (this.#sameIn(run)) throw new FailsAnyway(run);
      if (run.failures.length === 0) finding.passed = run;
    }
  }

  /** @param {import('./types').Plan[]} plans */
  async #failsUnderAny(plans) {
    for (const plan of plans) if (this.#sameIn(await this.#runs.run(plan))) return true;
    return false;
  }

  /**
   * A program can measure that its code takes no time, which no real machine would show.
   * @param {Decision[][]} schedules
   */
  async #failsWhenCodeTakesTime(schedules) {
    const { plan } = this.finding;
    if (plan.clock !== 'virtual') return true;
    // How long code takes varies, and one quick run is proof.
    const tries = [...Array(REPEATS).fill(plan.decisions), ...schedules];
    return this.#failsUnderAny(tries.map((decisions) => ({ ...plan, clock: 'fine', decisions })));
  }

  /** @returns {Promise<Dismissal | undefined>} */
  async #prove() {
    const { finding } = this;
    const reason = await this.#repeat();
    if (reason) return reason;
    if (finding.plan.decisions.length === 0) throw new FailsAnyway(finding.run);
    await this.#shrink();
    this.stage = 'replay';
    const schedules = this.#schedules();
    await this.#replay(schedules);
    if (finding.failed === undefined) return hasSkipped(finding.run) ? 'skipping' : 'once';
    await this.#control();
    return (await this.#failsWhenCodeTakesTime(schedules)) ? undefined : 'clock';
  }

  /** @param {Run} failed one with no delay */
  async #isDueToSkipping(failed) {
    if (!hasSkipped(failed)) return false;
    if (await this.#failsUnderAny(Array(REPEATS).fill({ ...failed.plan, skips: false })))
      return false;
    // A program that fails now and then may merely have stopped doing so.
    return this.#failsUnderAny(Array(REPEATS).fill(failed.plan));
  }

  /** @returns {Promise<Dismissal | undefined>} why it is no finding, if it is none */
  async run() {
    try {
      return await this.#prove();
    } catch (error) {
      if (!(error instanceof FailsAnyway)) throw error;
      if (await this.#isDueToSkipping(error.run)) return 'skipping';
      if (!error.run.marks) throw error;
      // Two marks that change places with no delay are the best evidence of all.
      const { number, foundAfter, failure } = this.finding;
      const { run } = error;
      this.finding = {
        number,
        foundAfter,
        failure,
        plan: { ...run.plan, skips: false },
        run,
        shortened: [],
      };
      return undefined;
    }
  }
}

exports.FailsAnyway = FailsAnyway;
exports.Pursuit = Pursuit;
