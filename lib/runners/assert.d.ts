import type { Phase, Recorder, Trace } from '../index';

/**
 * What holds the marks. Leave it out inside a test that one of looptrace's adapters records, and
 * that test's own marks are used.
 */
export type Source = Trace | Recorder;

/** `'callback'` is in neither queue. */
export type Where = Exclude<Phase, 'unknown'> | 'tick' | 'microtask' | 'callback';

export interface AssertOnMarks {
  (first: string, second: string, ...rest: string[]): void;
  (labels: readonly string[]): void;
  (source: Source, first: string, second: string, ...rest: string[]): void;
  (source: Source, labels: readonly string[]): void;
}

/** The marks ran in this order. A label that repeats means its last use. */
export const assertOrder: AssertOnMarks;

/** The marks ran in this order, and would in every run: it is no race that happened to pass. */
export const assertGuaranteed: AssertOnMarks;

/** The marks ran in one and the same drain of the tick or the microtask queue. */
export const assertSameDrain: AssertOnMarks;

/** The mark ran in this phase or queue. Give one of each to check both. */
export function assertRanIn(label: string, where: Where, and?: Where): void;
export function assertRanIn(source: Source, label: string, where: Where, and?: Where): void;
