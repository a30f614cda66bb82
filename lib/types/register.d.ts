import type { Recorder } from '../index.js';

/** The preload's recorder of this thread, or `null` where it could not record. */
export const recorder: Recorder | null;
