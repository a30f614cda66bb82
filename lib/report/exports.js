'use strict';
// The formats that hold every event. The addon writes the events, a piece at a time.

const { imageOf } = require('../trace/trace');
const { defuse } = require('./json');
const { shortPath, titleOfThread } = require('./words');

const native = /** @type {import('./outputs').Outputs} */ (require('../runtime/native').native);

const PIECE_SIZE = 512 * 1024;

/**
 * Takes a piece, which it must not keep, and how far the export has come, from 0 to 1.
 * @typedef {(piece: string | Buffer, progress?: number) => void} Write
 */

const piece = Buffer.allocUnsafe(PIECE_SIZE);

/**
 * @param {Write} write
 * @param {number} index which of the traces this is
 * @param {number} count
 * @returns {(size: number, done: number) => void}
 */
const relayTo = (write, index, count) => (size, done) =>
  write(piece.subarray(0, size), (index + done) / count);

/**
 * @param {import('..').Trace[]} traces
 * @param {Write} write
 * @param {boolean} namesThreads whether each line gets `pid` and `threadId`
 */
function writeJsonLines(traces, write, namesThreads) {
  for (const [index, trace] of traces.entries()) {
    const { pid, threadId } = trace.info;
    const extra = namesThreads ? `,${JSON.stringify({ pid, threadId }).slice(1, -1)}` : '';
    const relay = relayTo(write, index, traces.length);
    native.exportJsonLines(imageOf(trace).handle, Buffer.from(extra), piece, relay);
  }
}

/**
 * Trace Event JSON, with a track for each thread and one clock for all.
 * @param {import('..').Trace[]} traces
 * @param {Write} write
 */
function writePerfetto(traces, write) {
  const images = traces.map(imageOf);
  const zero = images.reduce((least, { facts }) => Math.min(least, facts.timeOrigin), Infinity);
  write('{"displayTimeUnit":"ms","traceEvents":[');

  for (const [index, trace] of traces.entries()) {
    const { handle, facts, info } = images[index];
    // Thread ids repeat between processes, and viewers take 0 for the system's idle thread.
    const track = { pid: info.pid >>> 0, tid: index + 1 };
    const offset = facts.timeOrigin - zero;
    const script = shortPath(info.script, info.cwd) || 'node';
    /** @type {(name: string, args: object) => object} */
    const metadata = (name, args) => ({ cat: '__metadata', ...track, ts: 0, ph: 'M', name, args });
    /** @type {(time: number, name: string, args: object) => object} */
    const remark = (time, name, args) => {
      const ts = Math.max(time + offset, 0) * 1000;
      return { cat: 'looptrace.finding', ...track, ts, ph: 'i', s: 't', name, args };
    };
    const isMain = info.threadId === 0;
    const header = [
      metadata('thread_name', { name: isMain ? 'main thread' : titleOfThread(info) }),
      ...(isMain
        ? [metadata('process_name', { name: info.parentPid ? titleOfThread(info) : script })]
        : []),
      ...(trace.damage ? [remark(facts.start, 'damage', { message: trace.damage })] : []),
      ...trace.findings().map(({ start, kind, message }) => remark(start, kind, { message })),
    ];
    const items = header.map((event) => `\n${defuse(JSON.stringify(event))}`);
    write(`${index > 0 ? ',' : ''}${items.join(',')}`);

    const folder = Buffer.from(`${info.cwd}/`);
    const relay = relayTo(write, index, traces.length);
    native.exportPerfetto(handle, track.pid, track.tid, offset * 1e6, folder, piece, relay);
  }
  write('\n]}\n');
}

module.exports = { writeJsonLines, writePerfetto };
