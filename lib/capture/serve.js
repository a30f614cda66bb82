'use strict';
// The recording thread's end of a capture: a second recorder, for a while, into a file beside the ring.

const fs = require('node:fs');
const path = require('node:path');
const { captureFileOf, removeIfPossible } = require('../files/rings');
const { takeCensus } = require('../hooks/endings');
const { reachInternals } = require('../hooks/internals');
const { checkOptions } = require('../options');
const { native } = require('../runtime/native');
const { REQUEST } = require('./protocol');

// The command takes the file as soon as it sees it.
const UNCLAIMED_MS = 5000;

/** The hooks are loaded only now, and those of another release would not fit this addon. */
function refuseIfReplaced() {
  if (fs.statSync(__filename).mtimeMs > reachInternals().wallOrigin)
    throw new Error('looptrace has been installed again since it started; restart it');
}

class Server {
  #ring;
  #file;
  #settings;
  /** @type {{ id?: string, recorder: { discard(): void } } | undefined} */
  #capture;

  /**
   * @param {import('../runtime/addon').RingHandle} ring
   * @param {string} ringFile
   * @param {import('../options').Settings} settings the ring's own
   */
  constructor(ring, ringFile, settings) {
    this.#ring = ring;
    this.#file = captureFileOf(ringFile);
    this.#settings = settings;
  }

  /**
   * @param {import('./protocol').Status} status
   * @param {number} [time] after which to be called again
   */
  #post(status, time = 0) {
    native.postStatus(
      this.#ring,
      JSON.stringify({ ...status, file: path.basename(this.#file) }),
      time,
    );
  }

  /** @param {import('./protocol').Request} request */
  #begin({ id, for: time, ...asked }) {
    // First, so that whoever asked last does not take the new file for its own.
    this.#post({ id });
    refuseIfReplaced();
    removeIfPossible(this.#file);
    const { console, stall } = this.#settings;
    const settings = { console, stall, ...asked, file: this.#file };
    this.#capture = { id, recorder: require('../recorder').startRecorder(settings) };
    const { wallOrigin, now } = reachInternals();
    this.#post({ id, isRecording: true, until: wallOrigin + now() + Number(time) }, time);
  }

  get isRecording() {
    return this.#capture !== undefined;
  }

  finish() {
    if (this.#capture === undefined) return;
    const { id, recorder } = this.#capture;
    this.#capture = undefined;
    takeCensus(reachInternals());
    recorder.discard();
    this.#post({ id, isRecording: false }, fs.existsSync(this.#file) ? UNCLAIMED_MS : 0);
  }

  #onAlarm() {
    if (this.isRecording) return this.finish();
    removeIfPossible(this.#file);
    this.#post({});
  }

  /** @param {string} text of a request, or empty */
  serve(text) {
    if (native.isAlarmDue(this.#ring)) this.#onAlarm();
    if (text === '') return;
    const request = checkOptions(JSON.parse(text), REQUEST);
    if (request.for === undefined && request.id === this.#capture?.id) this.finish();
    if (request.for !== undefined && !this.isRecording) this.#begin(request);
  }
}

exports.Server = Server;
