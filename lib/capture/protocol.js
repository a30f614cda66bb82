'use strict';
// What the command and a recording thread write to each other, in the mailbox of that thread's ring.

const { START_OPTIONS, duration, text } = require('../options');

const LONGEST_CAPTURE = 600_000;

/** A request without `for` ends the capture that has its id. */
const REQUEST = {
  id: text,
  /** @type {import('../options').Rule<number>} */
  for: {
    expects: 'a time from 1 ms to 10 minutes, such as 5s',
    read(value) {
      const time = Number(duration.read(value, true));
      return time >= 1 && time <= LONGEST_CAPTURE ? time : undefined;
    },
  },
  detail: START_OPTIONS.detail,
  bufferSize: START_OPTIONS.bufferSize,
  console: START_OPTIONS.console,
};

/**
 * @typedef {ReturnType<typeof import('../options').checkOptions<typeof REQUEST>>} Request
 *
 * @typedef {object} Status what became of the latest request that was taken up
 * @property {string} [id]
 * @property {string} [file] the capture's name, beside the ring
 * @property {boolean} [isRecording]
 * @property {number} [until] when it will end, as by `Date.now()`
 * @property {string} [error]
 */

module.exports = { REQUEST };
