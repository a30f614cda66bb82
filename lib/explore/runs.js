'use strict';
// Runs the program under one plan after another, each in a folder of its own.

const { spawn } = require('node:child_process');
const { once, setMaxListeners } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { MAX_DELAY } = require('../options');
const { cannotRun } = require('../report/words');
const { totalOf } = require('./decisions');
const { failuresOf } = require('./failures');
const { commandOf, environmentFor, kill, killRun, tracedEnvironment } = require('./launch');
const { noted, readThreads } = require('./log');
const { OUTPUTS } = require('./names');
const { linesOf, marksOf } = require('./traced');

/**
 * @typedef {import('./types').Plan} Plan
 * @typedef {import('./types').Run} Run
 */

// Until a run has shown how long the program takes.
const FIRST_LIMIT = 600_000;
const LOOK_EVERY = 250;
const MOST_OUTPUT = 2 ** 30;
const NEVER = Number.POSITIVE_INFINITY;
const SLACK = 2000;
const LONGEST_RUNNER_LIMIT = 60_000;

/** @param {string} folder */
const outputSizeIn = (folder) =>
  OUTPUTS.reduce((sum, name) => sum + fs.statSync(path.join(folder, name)).size, 0);

class Runs {
  count = 0;
  /** The longest that a run took which was first taken for hung. */
  slowest = 0;
  /** @type {Run | undefined} The run with no delay, which the others are held against. */
  first;
  #program;
  #folder;
  #timeout;
  #signal;

  /**
   * @param {import('./types').Program} program
   * @param {string} folder
   * @param {{ timeout?: number, signal: AbortSignal }} options
   */
  constructor(program, folder, { timeout, signal }) {
    this.#program = program;
    this.#folder = folder;
    this.#timeout = timeout;
    this.#signal = signal;
    setMaxListeners(0, signal);
  }

  /**
   * After how long a run counts as hung. A test runner gets the time to say which test hangs.
   * @param {Plan} plan
   */
  limitFor({ decisions, allowance = 0 }) {
    const delays = totalOf(decisions) + 2 * allowance * (this.first?.threads.length ?? 1);
    if (this.#timeout !== undefined) return this.#timeout + delays;
    if (this.first === undefined) return FIRST_LIMIT;
    const { threads, took } = this.first;
    const longest = (/** @type {number[]} */ values) => values.reduce((a, b) => Math.max(a, b), 0);
    const usual = Math.max(took, this.slowest / 2, longest(noted(threads, 'end')) / 1e6);
    const limits = noted(threads, 'limit').filter((limit) => limit <= LONGEST_RUNNER_LIMIT);
    return Math.ceil(3 * usual + SLACK + 2 * longest(limits) + 2 * delays);
  }

  /**
   * @param {NodeJS.ProcessEnv} env
   * @param {string} folder
   * @param {number} limit
   * @param {number} silence
   */
  async #spawn(env, folder, limit, silence) {
    const [file, ...args] = commandOf(this.#program);
    // A pipe would make the program wait for us now and then.
    const outputs = OUTPUTS.map((name) => fs.openSync(path.join(folder, name), 'a'));
    const began = performance.now();
    const child = spawn(file, args, {
      cwd: this.#program.cwd,
      env,
      stdio: ['ignore', ...outputs],
      detached: true,
    });
    for (const fd of outputs) fs.closeSync(fd);

    /** @type {number | undefined} */
    let cutOffAt;
    const end = () => child.pid && kill(-child.pid);
    function cutOff() {
      cutOffAt = performance.now() - began;
      end();
    }
    let heard = { size: 0, at: began };
    function look() {
      const [size, at] = [outputSizeIn(folder), performance.now()];
      if (size !== heard.size) heard = { size, at };
      if (size > MOST_OUTPUT || at - heard.at > silence) cutOff();
    }
    const timer = setTimeout(cutOff, Math.min(limit, MAX_DELAY));
    const watch = setInterval(look, LOOK_EVERY);
    this.#signal.addEventListener('abort', end);
    try {
      const [status, signal] = await once(child, 'exit');
      return { status, signal, cutOffAt, took: performance.now() - began };
    } catch (error) {
      throw new Error(cannotRun(file, /** @type {Error} */ (error)));
    } finally {
      clearTimeout(timer);
      clearInterval(watch);
      this.#signal.removeEventListener('abort', end);
      end();
      killRun(folder);
    }
  }

  /**
   * Throws if the command has been interrupted.
   * @param {Plan} plan
   * @param {{ isTraced?: boolean, patience?: number, silence?: number }} [options] Only a traced
   *   run's folder stays. Unless the user has set a limit, `patience` is added to it, and a run
   *   that prints nothing for `silence` ends.
   * @returns {Promise<Run>}
   */
  async run(plan, { isTraced = false, patience = 0, silence = NEVER } = {}) {
    this.#signal.throwIfAborted();
    const { flip } = this.#program;
    const folder = path.join(this.#folder, String(++this.count));
    const traces = path.join(folder, 'traces');
    fs.mkdirSync(folder);
    const detail = isTraced ? 'stacks' : 'drains';
    const recording = isTraced || flip ? tracedEnvironment({ detail, dir: traces }) : process.env;
    const env = environmentFor(this.#program, plan, folder, recording);
    const limit = this.limitFor(plan);
    const ending = await (this.#timeout
      ? this.#spawn(env, folder, limit, NEVER)
      : this.#spawn(env, folder, limit + patience, silence));
    this.#signal.throwIfAborted();

    /** @type {Run} */
    const run = { plan, folder, traces, threads: readThreads(folder), ...ending, failures: [] };
    run.marks = flip && marksOf(run, flip, linesOf(this.first, flip));
    run.failures = failuresOf(run, this.first);
    if (!isTraced) fs.rmSync(folder, { recursive: true, force: true });
    return run;
  }
}

exports.Runs = Runs;
