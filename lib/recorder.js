'use strict';
// A recorder: one ring, and a share in the hooks that feed it.

const { hooksFor } = require('./hooks');
const { takeCensus } = require('./hooks/endings');
const { reachInternals } = require('./hooks/internals');
const keepingRegExpStatics = require('./hooks/regexp-statics');
const { metricsOf, takeTotals } = require('./metrics');
const { native, shared, Code, DETAILS, ENDINGS } = require('./runtime/native');

const MEBIBYTE = 1024 * 1024;
const DEFAULT_SIZE = 8 * MEBIBYTE;
const LONGEST_ERROR = 100;
const LONGEST_PATH = 600;

/**
 * @typedef {import('.').Recorder} PublicRecorder
 * @typedef {import('./options').Settings} Settings
 */

/** @implements {PublicRecorder} */
class Recorder {
  #ring;
  #release;
  #isRecording = true;
  /** @type {import('.').Trace | undefined} */
  #lastTrace;
  /** The totals at its start; once it has stopped, how far they had risen. */
  #totals;

  /**
   * @param {import('./runtime/addon').RingHandle} ring
   * @param {string | null} path
   * @param {() => void} release
   */
  constructor(ring, path, release) {
    this.#ring = ring;
    this.#release = release;
    this.#totals = takeTotals(ring);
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

  metrics() {
    if (this.#isRecording) return metricsOf(takeTotals(this.#ring, this.#totals));
    const metrics = metricsOf(this.#totals);
    this.#totals[0] = 0;
    return metrics;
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
    this.#totals = takeTotals(this.#ring, this.#totals);
    this.#release();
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

/**
 * V8's own figure includes the young generation, which dwarfs a limit that was set low.
 * @param {import('./hooks/internals').Internals} internals
 */
function heapLimitOf({ process, threadId }) {
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(' ');
  const asked = Array.from(flags.matchAll(/--max[-_]old[-_]space[-_]size=(\d+)/g)).at(-1)?.[1];
  const ofWorker =
    threadId > 0 && require('node:worker_threads').resourceLimits.maxOldGenerationSizeMb;
  return Math.min(native.heapLimit(), Number(asked ?? ofWorker) * MEBIBYTE || Infinity);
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
    heapLimit: heapLimitOf(internals),
  };
  return JSON.stringify(info);
}

/**
 * Answers requests for a capture. What serves them is loaded when the first one comes.
 * @param {import('./runtime/addon').RingHandle} ring
 * @param {string} path
 * @param {Settings} settings
 * @returns {() => void} what stops it
 */
function readMailOf(ring, path, settings) {
  /** @type {import('./capture/serve').Server | undefined} */
  let server;
  function read() {
    const request = native.takeRequest(ring);
    try {
      keepingRegExpStatics(() => {
        server ??= new (require('./capture/serve').Server)(ring, path, settings);
        server.serve(request);
      });
    } catch (error) {
      const status = {
        id: JSON.parse(request).id,
        error: String(Object(error).message).slice(0, LONGEST_ERROR),
      };
      if (!server?.isRecording) native.postStatus(ring, JSON.stringify(status), 0);
    }
  }
  shared.mailReaders.add(read);
  return () => {
    shared.mailReaders.delete(read);
    server?.finish();
  };
}

/**
 * @param {Settings & { file?: string }} settings checked already; a capture has a `file` and no `dir`
 * @param {import('.').Detail} [leastDetail] what the probes must follow, whatever the ring holds
 */
function startRecorder(settings, leastDetail = 'drains') {
  const { bufferSize = DEFAULT_SIZE, dir, file, keep, stall, console = false } = settings;
  const detail = DETAILS.indexOf(settings.detail ?? 'drains');
  const hasFile = (dir ?? file) !== undefined;
  const internals = reachInternals();
  const hooks = hooksFor(internals, Math.max(detail, DETAILS.indexOf(leastDetail)), {
    hasConsole: console,
    hasFile,
  });
  const about = describeThread(internals);

  /** @param {string | null} path */
  const open = (path) => {
    const ring = native.openRing({
      size: bufferSize,
      detail,
      path,
      about,
      timeOrigin: internals.timeOrigin,
      stall: stall ?? 0,
      wantsConsole: console,
      wantsSamples: stall === undefined ? hasFile : stall > 0,
      hasMailbox: dir !== undefined,
    });
    try {
      hooks.acquire();
    } catch (error) {
      hooks.release();
      native.closeRing(ring);
      throw error;
    }
    const stopReading = path && dir !== undefined ? readMailOf(ring, path, settings) : undefined;
    return new Recorder(ring, path, () => {
      stopReading?.();
      hooks.release();
    });
  };
  return dir === undefined
    ? open(file ?? null)
    : require('./files/rings').withNewFile(dir, keep, internals, open);
}

module.exports = { startRecorder };
