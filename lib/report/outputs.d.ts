// The functions of addon/glue/outputs.c. Nothing here is public.

import type { DrainTiming } from '..';
import type { Addon, TraceHandle } from '../runtime/addon';

export interface Outputs extends Addon {
  summarize(trace: TraceHandle): {
    iterations: number;
    timings: Record<string, DrainTiming>;
    callbacks: Float64Array;
    drains: Float64Array;
  };
  /** Fills `piece` and calls `write`, again and again. An exception in `write` ends it. */
  exportPerfetto(
    trace: TraceHandle,
    pid: number,
    track: number,
    offset: number,
    folder: Buffer,
    piece: Buffer,
    write: (length: number, progress: number) => void,
  ): void;
  exportJsonLines(
    trace: TraceHandle,
    extra: Buffer,
    piece: Buffer,
    write: (length: number, progress: number) => void,
  ): void;
  overview(trace: TraceHandle): { loads: Float64Array; start: number; end: number };
  /** The bytes of the chunks that the window touches. */
  windowSize(trace: TraceHandle): number;
  packLanes(
    trace: TraceHandle,
    maxSize: number,
  ): {
    unit: number;
    base: number;
    since: number;
    tables: { lane: string; rows: number; columns: Record<string, Buffer> }[];
    sites: number[];
    /** Those that still wait, each as it was before any refresh. */
    timers: { ticket: number; cause: number; queuedAt: number }[];
  };
  writeAll(fd: number, bytes: Uint8Array): void;
}
