'use strict';
// The command's end of a capture. It has no prose: lib/cli/capture.js words what came of it.

const { randomUUID } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const { setTimeout: sleep } = require('node:timers/promises');
const { removeIfPossible } = require('../files/rings');
const { native } = require('../runtime/native');
const { readTrace } = require('../trace/trace');

const POLL_MS = 10;
// The watchdog of an idle thread looks once a second.
const PATIENCE_MS = 4000;

/**
 * @typedef {import('./mailbox').Mailbox} Mailbox
 * @typedef {{ refusal: 'gone' | 'busy' | 'moved' | 'silent' | 'interrupted' } | { error: string }} Refusal
 */

/**
 * Gives the first value of `look` that is not `undefined`, or that once `time` is up.
 * @template T
 * @param {() => T | undefined} look
 * @param {number} time
 */
async function waitFor(look, time) {
  const deadline = performance.now() + time;
  let value = look();
  for (; value === undefined && performance.now() < deadline; value = look()) await sleep(POLL_MS);
  return value;
}

/**
 * It is unlinked at once, so nothing stays behind if this process is killed.
 * @param {string} folder
 * @param {import('./protocol').Status} status
 */
function claimFile(folder, { file }) {
  const name = path.join(folder, `${path.basename(String(file), '.capture')}.capture`);
  const { O_NOFOLLOW, O_NONBLOCK, O_RDONLY } = fs.constants;
  if (!fs.existsSync(name)) return undefined;
  const fd = fs.openSync(name, O_RDONLY | O_NOFOLLOW | O_NONBLOCK);
  removeIfPossible(name);
  return fd;
}

/**
 * @param {Mailbox} mailbox
 * @param {import('./protocol').Request & { id: string }} request
 * @param {string} folder
 * @param {AbortSignal} signal
 * @returns {Promise<Refusal | { fd: number }>}
 */
async function begin(mailbox, request, folder, signal) {
  if (mailbox.status.isRecording) return { refusal: 'busy' };
  mailbox.send(request);
  /** @returns {Refusal | { fd: number } | undefined} */
  function look() {
    const { status } = mailbox;
    const isOurs = status.id === request.id;
    if (isOurs && status.error !== undefined) return { error: String(status.error) };
    if (isOurs && status.isRecording !== undefined) {
      const fd = claimFile(folder, status);
      return fd === undefined ? { refusal: 'moved' } : { fd };
    }
    if (!mailbox.isAttended) return { refusal: 'gone' };
    if (isOurs) return undefined;
    if (status.isRecording) return { refusal: 'busy' };
    return signal.aborted ? { refusal: 'interrupted' } : undefined;
  }
  const outcome = (await waitFor(look, PATIENCE_MS)) ?? { refusal: 'silent' };
  mailbox.withdraw(request.id);
  if ('refusal' in outcome && outcome.refusal === 'moved') mailbox.send({ id: request.id });
  return outcome;
}

/**
 * A thread that dies or gets stuck meanwhile still gives what it had recorded.
 * @param {Mailbox} mailbox
 * @param {string} folder the ring's
 * @param {import('./protocol').Request & { for: number }} wanted
 * @param {{ signal: AbortSignal, onStart(): void }} caller an abort ends the capture early
 * @returns {Promise<Refusal | { trace: import('..').Trace }>}
 */
async function capture(mailbox, folder, wanted, { signal, onStart }) {
  const id = randomUUID();
  const outcome = await begin(mailbox, { id, ...wanted }, folder, signal);
  if (!('fd' in outcome)) return outcome;
  onStart();
  const hasEnded = () => !native.isLocked(outcome.fd) || undefined;
  await waitFor(() => signal.aborted || hasEnded(), wanted.for);
  if (signal.aborted && !hasEnded()) mailbox.send({ id });
  await waitFor(hasEnded, PATIENCE_MS);
  return { trace: readTrace(outcome.fd) };
}

module.exports = { PATIENCE_MS, capture };
