// What the explorer's files hand each other. Times are in milliseconds.

export type DelayKind = 'start' | 'finish' | 'arrive' | 'late' | 'pause';

/** Names an item in any run. Without `thread`, it means that item in each thread. */
export interface Address {
  what: string;
  site: string;
  nth: number;
  thread?: string;
}

export interface Decision extends Address {
  kind: DelayKind;
  ms: number;
}

/** Random delays. With a `shortest`, each order of magnitude is as likely as the next. */
export interface Chaos {
  seed: number;
  chance: number;
  /** Of the delays that hold up the thread. Each lets all else catch up, which undoes the others. */
  stallChance: number;
  shortest: number;
  longest: number;
}

export interface Plan {
  /** On the fine one, every wait takes time, and so does code from 5 ms up. */
  clock: 'virtual' | 'fine' | 'real';
  /** Whether waits may be skipped. That is quick, but a failure must be confirmed without. */
  skips: boolean;
  /** The seed of `Math.random`, if it has one. */
  random?: number;
  decisions: Decision[];
  chaos?: Chaos;
  /** Delays that cost real time are dropped once they add up to this, plus a share of the run. */
  allowance?: number;
}

/** What every thread of a run reads. */
export interface Orders extends Plan {
  /** Sites are relative to this folder. */
  root: string;
  /** The process that started the run. */
  explorer: number;
}

export interface Program {
  /** A script and its arguments, or a command. */
  words: string[];
  isScript: boolean;
  cwd: string;
  root: string;
  flip?: string[];
}

export interface Site {
  text: string;
  /** The nearest line of the user's, and the function that holds it. */
  line: string;
  name: string;
  /** That line was on the stack. Otherwise it is the one that led to the running callback. */
  isDirect: boolean;
  /** The line of the dependency that made the call. */
  via: string;
  /** It is the program's work, and not that of a test runner or a package manager. */
  isSearched: boolean;
}

export interface Item {
  what: string;
  site: Site;
  nth: number;
  thread: Thread;
  /** The item in whose callback it was made. */
  cause?: Item;
  made: number;
  /** A timer's duration. */
  duration: number;
  isPooled: boolean;
}

/** An item's work beginning in the thread pool, or its callback running. */
export interface Happening {
  item: Item;
  stage: 'start' | 'run';
  time: number;
  /** On the clock of the thread's trace. */
  realTime: number;
}

export interface Delay {
  item: Item;
  kind: DelayKind;
  ms: number;
  time: number;
}

export interface Thread {
  name: string;
  pid: number;
  threadId: number;
  /** Of `realTime`, on the machine's clock. */
  origin: number;
  /** Why the engine could not start. */
  fault?: string;
  items: Item[];
  happenings: Happening[];
  delays: Delay[];
  notes: { note: string; value: number }[];
}

export interface Failure {
  /** Equal for the same failure in two runs. */
  signature: string;
  /** The same, whatever its message says. */
  outline: string;
  message: string;
  test?: string;
  isHang?: boolean;
}

export interface Mark {
  /** As it was typed, which may be a part of `line`. */
  label: string;
  /** Without a logger's time. */
  line: string;
  thread: Thread;
  realTime: number;
}

export interface Run {
  plan: Plan;
  /** With its output. Both folders are gone unless it was traced in full. */
  folder: string;
  traces: string;
  threads: Thread[];
  status: number | null;
  signal: NodeJS.Signals | null;
  took: number;
  /** The time limit, if the run was ended at it. */
  cutOffAt?: number;
  failures: Failure[];
  /** For `--flip`: the two marks, in the order in which they came. */
  marks?: Mark[];
}

/** A decision, and the least that it may be. */
export interface Shortened {
  decision: Decision;
  least: number;
  /** Two runs that differ only in its length. */
  failing: Run;
  passing: Run;
}

export interface Finding {
  /** The number of the run that first failed. */
  number: number;
  /** Since the command started. */
  foundAfter: number;
  failure: Failure;
  /** The smallest that is known to fail, and a run of it. */
  plan: Plan;
  run: Run;
  shortened: Shortened[];
  replays?: { tried: number; failed: number };
  /** A flip that the same delays did not bring about again. */
  isUnrepeated?: boolean;
  /** Traced runs. */
  passed?: Run;
  failed?: Run;
}

/** Why a failure is no finding. lib/report/exploration.js words each. */
export type Dismissal = 'once' | 'slow' | 'skipping' | 'clock';

export interface Dismissed {
  failure: Failure;
  reason: Dismissal;
  runs: number[];
}

/** addon/schedule/binding.c. Sites and items are numbers, and 0 is none. */
export interface Engine {
  start(
    settings: Record<string, number>,
    log: string,
    cells: Int32Array,
    loopStart: Float64Array,
    total: string,
  ): void;
  decide(kind: number, what: string, site: string, nth: number, ms: number): void;
  site(text: string, details: string, isSearched: number): number;
  item(what: string, site: number, duration: number): number;
  /** Says what the next work for the thread pool is. */
  expect(what: string, site: number): void;
  source(handle: object, kind: number, site: number): void;
  /** Says when a timer is due; `Infinity` for never. */
  timer(item: number, ms: number): void;
  /** Holds up the thread, if the plan has a delay of this kind for the item. */
  stall(item: number, kind: number): void;
  run(item: number): void;
  /** What runs between these two takes no time on a virtual clock. */
  stopClock(): void;
  resumeClock(): void;
  /** What runs between these two takes its real time. */
  beginWait(): void;
  endWait(): void;
  note(note: string, value: number): void;
  /** The sum of the delays of all the run's threads so far. */
  delayed(): number;
}
