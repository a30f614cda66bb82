'use strict';
// Trace Event JSON: a track for each thread, on one clock. The addon writes the events.

const { imageOf } = require('../trace');
const { defuse } = require('./json');
const { shortPath } = require('./words');

const native = /** @type {import('./outputs').Outputs} */ (require('../native').native);

const PIECE_SIZE = 512 * 1024;

/**
 * @param {import('..').Trace[]} traces
 * @param {(piece: string | Buffer, progress?: number) => void} write must not keep the buffer
 */
function writePerfetto(traces, write) {
  const images = traces.map(imageOf);
  const zero = images.reduce((least, { facts }) => Math.min(least, facts.timeOrigin), Infinity);
  const piece = Buffer.allocUnsafe(PIECE_SIZE);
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
      metadata('thread_name', { name: isMain ? 'main thread' : `worker ${info.threadId}` }),
      ...(isMain ? [metadata('process_name', { name: script })] : []),
      ...(trace.damage ? [remark(facts.start, 'damage', { message: trace.damage })] : []),
      ...trace.findings().map(({ start, kind, message }) => remark(start, kind, { message })),
    ];
    const items = header.map((event) => `\n${defuse(JSON.stringify(event))}`);
    write(`${index > 0 ? ',' : ''}${items.join(',')}`);

    const folder = Buffer.from(`${info.cwd}/`);
    native.exportPerfetto(handle, track.pid, track.tid, offset * 1e6, folder, piece, (size, done) =>
      write(piece.subarray(0, size), (index + done) / traces.length),
    );
  }
  write('\n]}\n');
}

module.exports = { writePerfetto };
