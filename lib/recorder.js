'use strict';
// A recorder: one ring, and a share in the hooks that feed it.

const { hooksFor } = require('./hooks');
const { takeCensus } = require('./hooks/endings');
const { reachInternals } = require('./hooks/internals');
const keepingRegExpStatics = require('./hooks/regexp-statics');
const { native, Code, DETAILS, ENDINGS } = require('./runtime/native');

const DEFAULT_SIZE = 8 * 1024 * 1024;
const LONGEST_PATH = 600;

/**
 * @typedef {import('.').Recorder} PublicRecorder
 * @typedef {import('./options').Settings} Settings
 */

/** @implements {PublicRecorder} */
class Recorder {
  #ring;
  #releaseHooks;
  #isRecording = true;
  /** @type {import('.').Trace | undefined} */
  #lastTrace;

  /**
   * @param {import('./runtime/addon').RingHandle} ring
   * @param {string | null} path
   * @param {() => void} releaseHooks
   */
  constructor(ring, path, releaseHooks) {
    this.#ring = ring;
    this.#releaseHooks = releaseHooks;
    /** @readonly */
    this.path = path;
  }

  /**
   * @param {'running' | 'stopped'} how
   * @param {number} owner whose unfinished work the trace lists
   */
  #copy(how, owner) {
    if (this.#lastTrace !== undefined) return this.#lastTrace;
    if (!this.#isRecording) throw new Error('this recorder has been disposed of');
    takeCensus(reachInternals());
    const bytes = native.copyRing(this.#ring, ENDINGS.indexOf(how), owner);
    return keepingRegExpStatics(() => require('./trace/trace').openTrace(bytes));
  }

  snapshot() {
    return this.#copy('running', Code.EVERY_OWNER);
  }

  stop() {
    return this.stopFor(Code.EVERY_OWNER);
  }

  /** @param {number} owner */
  stopFor(owner) {
    this.#lastTrace = this.#copy('stopped', owner);
    this.discard();
    return this.#lastTrace;
  }

  /** Stops without making a trace. */
  discard() {
    if (!this.#isRecording) return;
    this.#isRecording = false;
    this.#releaseHooks();
    native.closeRing(this.#ring);
  }

  [Symbol.dispose]() {
    if (this.#isRecording) this.stop();
  }
}

/**
 * With `-e`, and in a worker until its preloads have run, an argument stands where the script would.
 * @param {import('./hooks/internals').Internals} internals
 */
function scriptOf({ process, threadId, modules }) {
  const hasNone =
    threadId === 0
      ? modules.options.getOptionValue('[has_eval_string]')
      : Object(module).isPreloading;
  return hasNone ? '' : String(process.argv[1] ?? '');
}

/** @param {import('./hooks/internals').Internals} internals */
function describeThread(internals) {
  const { process, threadId, wallOrigin, projectFolder } = internals;
  /** @type {import('.').TraceInfo} */
  const info = {
    pid: process.pid,
    threadId,
    script: scriptOf(internals).slice(-LONGEST_PATH),
    cwd: projectFolder.slice(-LONGEST_PATH),
    node: process.versions.node,
    uv: process.versions.uv,
    timeOrigin: wallOrigin,
  };
  return JSON.stringify(info);
}

/**
 * @param {Settings} settings checked already
 * @param {import('.').Detail} [leastDetail] what the probes must follow, whatever the ring holds
 */
function startRecorder(settings, leastDetail = 'drains') {
  const { bufferSize = DEFAULT_SIZE, dir, keep, stall = 0, console = false } = settings;
  const detail = DETAILS.indexOf(settings.detail ?? 'drains');
  const internals = reachInternals();
  const hooks = hooksFor(internals, Math.max(detail, DETAILS.indexOf(leastDetail)), {
    hasConsole: console,
    hasFile: dir !== undefined,
  });
  const about = describeThread(internals);

  /** @param {string | null} path */
  const open = (path) => {
    const ring = native.openRing(
      bufferSize,
      detail,
      path,
      about,
      internals.timeOrigin,
      stall,
      console,
    );
    hooks.acquire();
    return new Recorder(ring, path, hooks.release);
  };
  return dir === undefined
    ? open(null)
    : require('./files/rings').withNewFile(dir, keep, internals, open);
}

module.exports = { startRecorder };
