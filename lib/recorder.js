'use strict';
// A recorder: one ring, and a share in the hooks that feed it.

const { hooksFor } = require('./hooks');
const { takeCensus } = require('./hooks/endings');
const { reachInternals } = require('./hooks/internals');
const keepingRegExpStatics = require('./hooks/regexp-statics');
const { metricsOf, takeTotals } = require('./metrics');
const { native, shared, Code, DETAILS, ENDINGS, KINDS } = require('./runtime/native');
const { describeThread } = require('./thread-info');

const DEFAULT_SIZE = 8 * 1024 * 1024;
const LONGEST_ERROR = 100;

/**
 * @typedef {import('.').Recorder} PublicRecorder
 * @typedef {import('./options').Settings} Settings
 */

/** @implements {PublicRecorder} */
class Recorder {
  #ring;
  #close;
  #isRecording = true;
  /** @type {import('.').Trace | undefined} */
  #lastTrace;
  /** The totals at its start; once it has stopped, how far they had risen. */
  #totals;

  /**
   * @param {import('./runtime/addon').RingHandle} ring
   * @param {string | null} path
   * @param {() => void} close
   */
  constructor(ring, path, close) {
    this.#ring = ring;
    this.#close = close;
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
    this.#close();
  }

  [Symbol.dispose]() {
    if (this.#isRecording) this.stop();
  }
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
    // The ring first, since the list of unfinished work is emptied when the hooks come off.
    const close = () => {
      native.closeRing(ring);
      hooks.release();
    };
    try {
      hooks.acquire();
    } catch (error) {
      close();
      throw error;
    }
    const stopReading = path && dir !== undefined ? readMailOf(ring, path, settings) : undefined;
    // A worker's preloads and its script run in one callback of its port.
    if (internals.threadId > 0 && Object(module).isPreloading)
      native.adoptRunning(KINDS.indexOf('script'));
    return new Recorder(ring, path, () => {
      stopReading?.();
      close();
    });
  };
  return dir === undefined
    ? open(file ?? null)
    : require('./files/rings').withNewFile(dir, keep, internals, open);
}

module.exports = { startRecorder };
