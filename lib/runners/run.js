'use strict';
// What the four adapters share. An adapter says when each attempt at a test begins and ends, runs
// the test's function as that attempt, and hands the texts from here to its runner. Hooks and the
// runner have no owner, so nothing of theirs is a leak.

const { reachInternals } = require('../hooks/internals');
const owners = require('../hooks/owners');
const { Baseline } = require('./baseline');
const { followConsole } = require('./consoles');
const { Holds } = require('./holds');
const { Leaks } = require('./leaks');
const { withRealFs } = require('./real-fs');
const { Rings } = require('./rings');
const { testSettings } = require('./settings');
const { mapperOf } = require('./source-maps');

/**
 * @typedef {object} Test all that is kept of an attempt that has ended
 * @property {string} id the same for each attempt, and from one run to the next
 * @property {string} name
 * @property {string} file
 * @property {number} retry how many attempts came before
 *
 * @typedef {object} History of the attempts at one of the runner's test objects
 * @property {string} id
 * @property {number} attempts
 * @property {number[]} [failure] if the last attempt failed, the owners whose work had a part in it
 */

class Attempt {
  owner = owners.newOwner();
  /** @type {Set<import('./leaks').Leak>} The leaks of other tests that ran during this one. */
  intruders = new Set();
  /** @type {string[] | undefined} What it was waiting for, if it did not finish. */
  waiting;
  stuckAs = 'timed out';
  subtests = 0;
  /** Its function has been started before its turn, so the hooks that run now are another's. */
  isAhead = false;
  #isWindingDown = false;
  #hasEnded = false;

  /**
   * @param {Run} run
   * @param {Test} test
   * @param {History} history
   * @param {Attempt | undefined} parent
   */
  constructor(run, test, history, parent) {
    this.run = run;
    this.test = test;
    this.history = history;
    this.parent = parent;
    this.ring = run.rings.take();
    this.start = reachInternals().now();
  }

  /**
   * The test's function, made to run as this attempt.
   * @template {Function} T
   * @param {T} fn
   */
  own(fn) {
    return owners.ownedBy(this.owner, fn);
  }

  /** What the test's function has started so far was a fixture. The rest gets a new owner. */
  disownSoFar() {
    const { run, owner } = this;
    if (owners.currentOwner() !== owner) return;
    run.running.delete(owner);
    run.tests.delete(owner);
    this.owner = owners.newOwner();
    run.running.set(this.owner, this);
    run.tests.set(this.owner, this.test);
    owners.setOwner(this.owner);
  }

  /**
   * Call it before any hook has cleaned up.
   * @param {{ isInHook?: boolean, hasFakeTimers: boolean }} facts
   */
  noteTimeout(facts) {
    this.waiting ??= withRealFs(() => require('./waiting').describeWaiting(this, facts));
  }

  /**
   * @param {boolean} hasPassed
   * @returns {string | undefined} for the runner to show with the result
   */
  annotate(hasPassed) {
    if (hasPassed && this.test.retry === 0 && this.run.settings.annotate !== 'all') return;
    this.run.leaks?.collect();
    try {
      return withRealFs(() => {
        // First, so that the trace does not show the report's code being loaded.
        const trace = this.ring.recorder.snapshot();
        return require('./annotation').annotate(this, trace, hasPassed);
      });
    } catch (error) {
      // A test may have left a built-in stubbed, and its own result must still get through.
      return `looptrace: cannot annotate this test: ${/** @type {Error} */ (error).message}`;
    }
  }

  /** The test and its hooks are over, though the ticks and microtasks that they queued are not. */
  windDown() {
    if (!this.#isWindingDown) this.run.leaks?.endTest(this.owner);
    this.#isWindingDown = true;
  }

  /** The test is over, but can still be annotated, for a runner that gives its result later. */
  stop() {
    const { run, owner } = this;
    if (!run.running.has(owner)) return;
    run.leaks?.collect();
    run.running.delete(owner);
    this.windDown();
  }

  /** Call it after the hooks that clean up after the test. */
  end() {
    if (this.#hasEnded) return;
    this.#hasEnded = true;
    this.stop();
    this.run.rings.release(this.ring);
    if (this.parent) this.parent.subtests--;
  }
}

class Run {
  cwd = reachInternals().projectFolder;
  settings = testSettings(reachInternals().process.env);
  rings = new Rings(this.settings.recorder);
  /** @type {Map<number, Attempt>} by owner */
  running = new Map();
  /** @type {Map<number, Test>} by owner */
  tests = new Map();
  /** @type {Leaks | undefined} */
  leaks;

  holds = new Holds(this);

  #baseline = new Baseline(this.settings, this.cwd);
  #runnerFiles;
  #mapper = mapperOf(undefined);
  /** @type {WeakMap<object, History>} */
  #histories = new WeakMap();
  /** @type {Map<string, number>} */
  #namesakes = new Map();

  /** @param {RegExp} runnerFiles */
  constructor(runnerFiles) {
    this.#runnerFiles = runnerFiles;
    reachInternals().sourceMappers.push((...position) => this.#mapper(...position));
  }

  /** @param {string} file */
  isRunnersFile(file) {
    return this.#runnerFiles.test(file);
  }

  /**
   * Whether it is the runner's work, as when a test logs a line or asks for more time.
   * @param {Pick<import('../hooks/owners').Waiting, 'fn' | 'site'>} work
   */
  isRunners({ fn, site }) {
    const code = fn?.file && fn.origin !== 'node' ? fn : site;
    return code?.origin === 'dependency' && this.isRunnersFile(code.file);
  }

  /** Call it before a file of tests is loaded. */
  expectFile() {
    this.rings.prepare();
    this.holds.expectTests();
  }

  /**
   * Call it once the runner has set up its source maps for the tests that follow.
   * @param {typeof globalThis} global the one that those tests see
   */
  beginFile(global) {
    this.#mapper = mapperOf(global.Error.prepareStackTrace ?? Error.prepareStackTrace);
    if (this.settings.recorder.console) followConsole(global.console);
    this.#namesakes.clear();
  }

  /**
   * @param {object} identity the runner's object for the test, the same for each retry
   * @param {{ name: string, file?: string, retry?: number, parent?: Attempt }} about
   */
  begin(identity, { name, file = '', retry, parent }) {
    if (this.settings.leaks !== 'off') this.leaks ??= new Leaks(this);
    this.leaks?.collect();
    this.holds.expectTests();

    let history = this.#histories.get(identity);
    if (history === undefined) {
      const title = `${file}\n${name}`;
      const ordinal = (this.#namesakes.get(title) ?? 0) + 1;
      this.#namesakes.set(title, ordinal);
      history = { id: `${title}\n${ordinal}`, attempts: 0 };
      this.#histories.set(identity, history);
    }
    const test = { id: history.id, name, file, retry: retry ?? history.attempts };
    history.attempts++;

    const attempt = new Attempt(this, test, history, parent);
    if (parent) parent.subtests++;
    this.running.set(attempt.owner, attempt);
    this.tests.set(attempt.owner, test);
    return attempt;
  }

  /** The attempt that the running code belongs to. A fixture's code belongs to a lone test. */
  currentAttempt() {
    const innermost = () =>
      [...this.running.values()].filter(({ subtests, isAhead }) => subtests === 0 && !isAhead);
    const attempt = this.running.get(owners.currentOwner());
    return attempt ?? (innermost().length === 1 ? innermost()[0] : undefined);
  }

  /** Call it when a file's tests and hooks are over. */
  reportLeaks() {
    const found = this.leaks?.take() ?? [];
    if (found.length === 0) return undefined;
    return withRealFs(() => {
      const leaks = this.#baseline.newAmong(found);
      if (leaks.length === 0) return undefined;
      const list = require('./leak-text').summarize(leaks, this.cwd);
      const text =
        this.settings.leaks === 'accept' ? `${list}\n  ${this.#baseline.accept()}` : list;
      return { text, failsRun: this.settings.leaks === 'fail' };
    });
  }
}

exports.Attempt = Attempt;
exports.Run = Run;
