// What lib/report/html.js hands to the page. Times are milliseconds on the trace's clock.

/** Where some bytes begin and end in a thread's `packed`, once that is inflated. */
export type Range = [number, number];

export interface Site {
  name: string;
  /** As in `app.js:4`, or empty. */
  place: string;
  /** It stands for the body of an ES module, not for a function. */
  isModule?: true;
}

/** Work of the user's that was still waiting when the trace ended. */
export interface Leftover extends Site {
  kind: string;
  cause: number;
  queuedAt: number;
}

export interface Finding {
  kind: string;
  message: string;
  start: number;
  end: number;
  /** How many steps a chain had. */
  count?: number;
}

export interface Thread {
  script: string;
  /** As in `job.js, pid 13, child of app.js`. */
  title: string;
  /** The title without the script. */
  origin: string;
  pid: number;
  threadId: number;
  node: string;
  detail: string;
  dropped: number;
  damage: string | null;
  isSlice: boolean;
  start: number;
  end: number;
  iterations: number;
  /** The tables count time in steps of `unit`, from `base`. */
  unit: number;
  base: number;
  /** Where the tables begin if they hold only the end of the trace, or else 0. */
  since: number;
  findings: Finding[];
  how: string;
  /** How it ended, and then each thing that was unfinished. */
  foot: string[];
  longest: { type: string; start: number; end: number }[];
  leftovers: Leftover[];
  /** By the id of a callback, that of the one before it that it raced. */
  races: Record<number, number | undefined>;
  sites: Record<number, Site | undefined>;
  /** See addon/trace/overview.h. A share is a byte. */
  overview: Range;
  /** See addon/trace/lanes.h. */
  tables: { lane: string; rows: number; columns: Record<string, Range | undefined> }[];
  /** Deflated, in base64. */
  packed: string;
}

export interface PageData {
  phases: string[];
  kinds: string[];
  nouns: Record<string, string>;
  /** What the first and the second step of an adoption do. `{place}` stands for a line. */
  adoptions: { placed: string; unplaced: string }[];
  flags: Record<string, number>;
  threads: Thread[];
}
