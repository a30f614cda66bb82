'use strict';
// looptrace capture FILE -o OUT

const fs = require('node:fs');
const path = require('node:path');
const { PATIENCE_MS, capture } = require('../capture/ask');
const { Mailbox } = require('../capture/mailbox');
const { REQUEST } = require('../capture/protocol');
const { isOfWorker } = require('../files/rings');
const { badOption, text } = require('../options');
const { describeEnding } = require('../report/pending');
const { duration, plural, safe, shellWord } = require('../report/words');
const { native } = require('../runtime/native');
const { imageOf, loadTrace } = require('../trace/trace');
const { expectOperands, readArguments } = require('./arguments');
const { filesUnder, formatOfName, holderOf, isFolder, titleOf, warn } = require('./traces');

const FLAGS = {
  for: REQUEST.for,
  detail: REQUEST.detail,
  buffer: REQUEST.bufferSize,
  console: REQUEST.console,
  output: { ...text, short: 'o' },
};
const DEFAULT_TIME = 5000;
const DEFAULT_SIZE = 64 * 1024 * 1024;

/** @typedef {import('..').Trace} Trace */

/**
 * In a folder, the newest running process's main thread.
 * @param {string} operand
 */
function ringAt(operand) {
  if (!isFolder(operand)) return operand;
  const files = filesUnder(operand).sort((a, b) => (path.basename(a) < path.basename(b) ? -1 : 1));
  if (files.length === 0) throw new Error(`${operand} holds no trace files`);
  const live = files.filter((file) => native.isLive(file));
  const ring = live.findLast((file) => !isOfWorker(file)) ?? live.at(-1);
  if (ring === undefined)
    throw new Error(`no process that recorded in ${operand} is still running`);
  return ring;
}

/**
 * @param {string} file
 * @param {Trace} trace
 */
function openMailbox(file, trace) {
  const { mailbox, version } = imageOf(trace).facts;
  if (!native.isLive(file)) {
    const fate = trace.ending.how === 'running' ? 'it is a copy' : describeEnding(imageOf(trace));
    throw new Error(`no running process records to ${file} (${fate})`);
  }
  if (mailbox === 0 && version === 1)
    throw new Error(
      `${titleOf(trace)} runs a looptrace that is too old for this; upgrade and restart it`,
    );
  if (mailbox === 0) throw new Error(`${file} is not the ring of a flight recorder`);
  try {
    return new Mailbox(file, mailbox);
  } catch (cause) {
    throw new Error(`only someone who can write to ${file} can ask for a capture`, { cause });
  }
}

/**
 * Checked first, so that a finished capture is not lost.
 * @param {string} output
 */
function checkWritable(output) {
  if (formatOfName(output))
    throw badOption(
      `capture saves a trace; convert it afterwards with: looptrace show TRACE -o ${shellWord(output)}`,
    );
  const existing = fs.statSync(output, { throwIfNoEntry: false });
  if (existing?.isDirectory()) throw new Error(`cannot save to ${output}: it is a folder`);
  if (existing?.isFile() && native.isLive(output))
    throw new Error(`cannot save to ${output}: a recorder is writing to it`);
  try {
    fs.accessSync(existing ? output : path.dirname(output), fs.constants.W_OK);
  } catch (cause) {
    const reason = Object(cause).code === 'ENOENT' ? 'no such folder' : 'permission denied';
    throw new Error(`cannot save to ${output}: ${reason}`, { cause });
  }
}

/**
 * @param {Trace} trace of a thread that does not answer
 * @param {Trace} earlier of the same ring
 */
function whySilent(trace, earlier) {
  if (imageOf(trace).facts.end === imageOf(earlier).facts.end) return 'it seems to be suspended';
  const holder = holderOf(trace);
  return holder
    ? `its loop is stuck: ${holder.message}`
    : 'it may be stuck outside JavaScript, or short of a processor';
}

/** @param {import('../capture/protocol').Status} status */
const secondsLeftOf = ({ until = 0 }) => Math.max(Math.ceil((until - Date.now()) / 1000), 1);

/** @param {Trace} trace */
function caveatsOf(trace) {
  const { how } = trace.ending;
  return [
    how === 'running' && 'its loop got stuck, so the capture ends only when that lets go',
    how !== 'running' &&
      how !== 'stopped' &&
      `the process did not outlast it (${describeEnding(imageOf(trace))})`,
    trace.dropped > 0 &&
      `its first ${plural(trace.dropped, 'event')} were overwritten; a larger --buffer keeps them`,
  ].filter(Boolean);
}

/** @param {string[]} args */
module.exports = async function captureCommand(args) {
  const { values, operands } = readArguments(args, FLAGS);
  const [operand] = expectOperands(operands, 'capture FILE');
  const {
    for: time = DEFAULT_TIME,
    detail = 'stacks',
    buffer = DEFAULT_SIZE,
    console,
    output,
  } = values;
  if (!output) throw badOption('capture needs -o FILE, where it saves the trace');
  checkWritable(output);
  const file = ringAt(operand);
  if (fs.statSync(file, { throwIfNoEntry: false })?.size === 0 && native.isLive(file))
    throw new Error(`${file} has been truncated, so its process can no longer be asked`);
  const ring = loadTrace(file);
  const title = titleOf(ring);
  const mailbox = openMailbox(file, ring);

  const interruption = new AbortController();
  for (const signal of ['SIGINT', 'SIGTERM']) process.once(signal, () => interruption.abort());
  const wanted = { for: time, detail, bufferSize: buffer, console };
  const outcome = await capture(mailbox, path.dirname(fs.realpathSync(file)), wanted, {
    signal: interruption.signal,
    onStart: () => warn(`capturing ${title} at ${detail} detail for ${duration(time)}`),
  });
  if ('error' in outcome) throw new Error(`${title} cannot capture: ${outcome.error}`);
  if ('refusal' in outcome) {
    const reasons = {
      gone: () => `${title} ended before it could answer`,
      busy: () =>
        `${title} is making another capture; try again in ${plural(secondsLeftOf(mailbox.status), 'second')}`,
      moved: () =>
        `${title} records captures beside its ring, which has since been moved to another folder`,
      interrupted: () => 'interrupted before the capture began',
      silent: () =>
        `${title} did not answer in ${PATIENCE_MS / 1000} s; ${whySilent(loadTrace(file), ring)}`,
    };
    throw new Error(reasons[outcome.refusal]());
  }

  outcome.trace.save(output);
  for (const caveat of caveatsOf(outcome.trace)) warn(String(caveat));
  const { start, end } = imageOf(outcome.trace).facts;
  process.stdout.write(
    `saved ${duration(end - start)} of ${title} to ${safe(output)}\nsee it with: looptrace show ${shellWord(output)}\n`,
  );
  return 0;
};
