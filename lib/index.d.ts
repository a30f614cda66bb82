/** How much is recorded. Each level includes the one before it. */
export type Detail = 'drains' | 'tasks' | 'stacks';

/** `'main'` is code outside the loop. `'unknown'` is the callback in which recording began. */
export type Phase =
  'timers' | 'pending' | 'idle' | 'prepare' | 'poll' | 'check' | 'close' | 'main' | 'unknown';

export type Verdict = 'guaranteed' | 'race' | 'unknown';

/** What a callback or task is. docs/api.md explains each. */
export type Kind =
  | 'unknown'
  | 'script'
  | 'uncaughtException'
  | 'rejections'
  | 'tick'
  | 'microtask'
  | 'then'
  | 'await'
  | 'adopt'
  | 'all'
  | 'race'
  | 'timeout'
  | 'interval'
  | 'immediate'
  | 'fs'
  | 'dns'
  | 'crypto'
  | 'connect'
  | 'write'
  | 'shutdown'
  | 'process'
  | 'zlib'
  | 'read'
  | 'accept'
  | 'http'
  | 'signal'
  | 'message'
  | 'close'
  | 'io'
  | 'timer'
  | 'looptrace';

export interface Options {
  /** `'drains'` by default for `start`, `'stacks'` for `record`. */
  detail?: Detail;
  /** The ring's size, in bytes or as in `'8MB'`: 16 KiB to 2 GiB, and 8 MiB by default. */
  bufferSize?: number | string;
  /** Keeps the ring in a file in this folder, so that it outlives the process. */
  dir?: string;
  /** How many files of ended runs stay in `dir`, for main threads and again for workers. 16 by default. */
  keep?: number;
  /** Milliseconds without progress, or as in `'2s'`, after which the watchdog reports. Off by default. */
  stall?: number | string | false;
  /** Records each console line as a mark. Off by default, since logs hold secrets. */
  console?: boolean;
}

export interface RecordOptions extends Options {
  /** Milliseconds, or as in `'2s'`, after which recording ends anyway. 5 s by default. */
  timeout?: number | string;
  signal?: AbortSignal;
}

export interface Place {
  /** libuv's loop count. The passes that lead up to a poll carry that poll's number. */
  iteration: number;
  phase: Phase;
  queue: 'tick' | 'microtask' | null;
}

export interface Mark extends Place {
  /** A label of more than 1,024 bytes is cut, and ends in `…`. */
  label: string;
  /** Milliseconds on the clock of `performance.now()`, like every time in a trace. */
  time: number;
}

export interface SourceLocation {
  file: string;
  line: number;
  column: number;
}

export interface TraceEvent {
  type: 'phase' | 'callback' | 'ticks' | 'microtasks' | 'task' | 'gc' | 'mark';
  /** The phase, the function or the label. Empty for a function that has no known name. */
  name: string;
  /** 0 for a phase. */
  depth: number;
  start: number;
  /** `null` for a span that had not ended. */
  end: number | null;
  iteration: number;
  /** How many tasks a drain ran, or how many like steps in a row a task stands for. */
  count?: number;
  /** Milliseconds asleep, for a poll that has ended. */
  slept?: number;
  /** A tick threw, and the rest of this drain ran later. */
  aborted?: true;
  threw?: true;
  /** The span began before recording did. */
  partial?: true;
  /** The span's end was overwritten; `end` is the last time at which it is known to have been open. */
  endLost?: true;
  /** The mark is a console line. */
  console?: true;
  /** For a collection: the bytes of the heap that were in use after it. */
  heap?: number;
  kind?: Kind;

  // From `tasks` detail on.

  /** Callbacks and tasks count up as they start. A task uses up `count` ids. */
  id?: number;
  /** Where the function is defined. */
  location?: SourceLocation;
  /** The id of the callback or task that queued it. */
  cause?: number;
  /** For a promise reaction: who called `then` or awaited. */
  subscriber?: number;
  /** For a promise reaction: who settled the promise. */
  settler?: number;
  /** Milliseconds between being queued and starting. */
  wait?: number;
  /** The milliseconds that a timer was set for. */
  delay?: number;
  /** Milliseconds between a timer being due and starting. */
  late?: number;
  /** Node's own work, or a dependency's that no line of the user's asked for. */
  internal?: true;

  // At `stacks` detail.

  /** The line that queued the task, or made the mark. */
  queuedAt?: SourceLocation;
}

export interface Finding {
  kind:
    | 'starvation'
    | 'blocking'
    | 'aborted-drain'
    | 'missed-event'
    | 'late-rejection'
    | 'unhandled-rejection'
    | 'pending-await'
    | 'lost-context'
    | 'cut-off'
    | 'forgotten-timer'
    | 'pool-wait'
    | 'heap-exhaustion'
    | 'stall';
  message: string;
  /** When it first happened. */
  start: number;
  end: number;
  iteration: number;
  /** How often the same thing happened. */
  occurrences: number;
  /** The code that it is about. */
  location?: SourceLocation;
  /** For starvation: which queue held the loop, and for how many steps. */
  queue?: 'tick' | 'microtask' | 'both';
  count?: number;
  /** For a missed event: its name. */
  event?: string;
  /** For a stall, the JavaScript stack; for a turn that was sampled, the user's innermost frames. One a line. */
  stack?: string;
}

export interface Ending {
  /** `'finished'`: the loop ran out of work. `'unknown'`: the file is too old, or damaged, to say. */
  how: 'finished' | 'exit' | 'error' | 'killed' | 'stopped' | 'running' | 'unknown';
  /** `process.exitCode`, as the `exit` listeners left it. */
  code?: number;
  /** As in `'SIGINT'`. Only the command learns it, and only of the process that it started. */
  signal?: string;
  /** The line that called `process.exit`, or that made the uncaught error. */
  location?: SourceLocation;
  /** An uncaught error's class and code, as in `'Error [ENOENT]'`, and where console lines are recorded, its message. Also for an `exit` that follows one. */
  error?: string;
  /** That error's first frames, one a line. */
  stack?: string;
  /** On the main thread: the error's `uncaughtException` listener threw another, which is the one that Node printed. */
  listenerThrew?: true;
  /** Bytes, if the thread most likely died for lack of heap. */
  heap?: { used: number; limit: number };
}

/** Like things that were unfinished when the trace ended. */
export interface Pending {
  /** `'timer'`, `'request'` and `'handle'` are for what was only counted. */
  kind:
    | 'timeout'
    | 'interval'
    | 'immediate'
    | 'await'
    | 'fs'
    | 'dns'
    | 'crypto'
    | 'zlib'
    | 'connect'
    | 'write'
    | 'shutdown'
    | 'server'
    | 'socket'
    | 'pipe'
    | 'terminal'
    | 'watcher'
    | 'port'
    | 'worker'
    | 'child'
    | 'timer'
    | 'request'
    | 'handle';
  /** The function that would have run, or a child's program. Empty if there is none, or it is not known. */
  name: string;
  count: number;
  /** The user's line that led to it, or else a dependency's. At `stacks` detail. */
  queuedAt?: SourceLocation;
  /** Whether it holds the loop open. An `await` never does. */
  keepsAlive: boolean;
  message: string;
}

/** Milliseconds. A percentile is a duration that occurred, less than 1% above the exact one. */
export interface Timing {
  count: number;
  time: number;
  p50: number;
  p99: number;
  max: number;
}

export interface DrainTiming extends Timing {
  /** How many ticks or microtasks ran. */
  tasks: number;
  /** How many drains found nothing to run. The other figures leave those out. */
  empty: number;
}

export interface Summary {
  start: number;
  end: number;
  iterations: number;
  /** How many events the ring overwrote. The figures cover the rest. */
  dropped: number;
  /** A phase's time includes the callbacks and drains in it. */
  phases: Record<Phase, Timing>;
  /** Each poll, split into the time that it slept and the rest. */
  poll: { sleep: Timing; work: Timing };
  callbacks: Timing;
  drains: { ticks: DrainTiming; microtasks: DrainTiming };
  gc: Timing;
  /** The five longest callbacks and drains, longest first. */
  longest: { callbacks: TraceEvent[]; drains: TraceEvent[] };
  findings: Finding[];
  ending: Ending;
  pending: Pending[];
}

export interface Explanation {
  /** The label that ran first. */
  first: string;
  verdict: Verdict;
  explanation: string;
}

export interface Difference {
  /** What each trace has at the point where they part, or `null` where it has ended. */
  a: TraceEvent | null;
  b: TraceEvent | null;
  /** Whether the order of those two could have been otherwise. */
  verdict: Verdict;
  explanation: string;
  /** All of this as text, with the steps around it. */
  message: string;
}

export interface FormatOptions {
  /** ANSI colours. Off by default. */
  color?: boolean;
  /** Also shows Node's own work, and empty phases and drains. */
  all?: boolean;
  /** Past about this many lines the middle is left out. 300 by default; `Infinity` shows all. */
  limit?: number;
}

export interface SliceOptions {
  /** Milliseconds on the trace's clock, or as in `'2s'`. */
  from?: number | string;
  to?: number | string;
  /** Only this much of the end. */
  last?: number | string;
  /** One iteration, or the first and the last. */
  iteration?: number | [number, number];
  /** The iteration that holds this mark's last use, with the one before and the one after. */
  mark?: string;
}

export interface TraceInfo {
  pid: number;
  /** 0 for the main thread. */
  threadId: number;
  /** A worker's `name`. */
  threadName: string;
  /** The nearest process above this one that had the preload, and its entry file's name; 0 and empty if there is none. */
  parentPid: number;
  parentScript: string;
  /** The thread's entry file, or `[eval]`. */
  script: string;
  cwd: string;
  node: string;
  uv: string;
  /** As `performance.timeOrigin`. */
  timeOrigin: number;
  /** The bytes that the heap may grow to, or 0 in an old file. */
  heapLimit: number;
}

export interface Trace {
  readonly detail: Detail;
  /** How many events the ring overwrote. */
  readonly dropped: number;
  /** What was skipped in a cut or damaged file, or `null`. */
  readonly damage: string | null;
  readonly info: TraceInfo;
  /** How the recording ended. A slice has that of its trace, and the same `pending()`. */
  readonly ending: Ending;
  marks(): IterableIterator<Mark>;
  /** Every span and mark, parents before children. */
  events(): IterableIterator<TraceEvent>;
  /** The timeline as text. */
  format(options?: FormatOptions): string;
  /** Counts and times for each phase and kind of drain. */
  summary(): Summary;
  /** What looks wrong. A healthy program gets none. */
  findings(): Finding[];
  /** What was unfinished at the end. What keeps the loop alive comes first. */
  pending(): Pending[];
  /** Why one mark came before the other. A label that repeats means its last use. */
  why(a: string, b: string): Explanation;
  /** A view of part of this trace. It cannot be saved. */
  slice(options: SliceOptions): Trace;
  /** The same for the request or job in which that mark was made, or for the last request titled so, as in `GET /orders`. It needs `tasks` detail. */
  follow(label: string): Trace;
  /** Writes the file that `load` reads. */
  save(path: string | URL): void;
}

declare global {
  // Lets `using` work without the `esnext.disposable` library.
  interface SymbolConstructor {
    readonly dispose: unique symbol;
  }
}

/** Totals since the recorder started. Times are milliseconds. */
export interface Metrics {
  iterations: number;
  /** They add up to the time since then. That of poll includes `asleep`. */
  phases: Record<Phase, number>;
  asleep: number;
  callbacks: number;
  ticks: number;
  microtasks: number;
  /** The longest callback with its drains that has ended since the last call of `metrics`. */
  longestTurn: number;
}

export interface Recorder {
  /** The ring's file, if `dir` was given. */
  readonly path: string | null;
  snapshot(): Trace;
  /** It reads no ring, and what that has overwritten still counts. */
  metrics(): Metrics;
  /** After the first call, this and `snapshot` return the same trace. */
  stop(): Trace;
  [Symbol.dispose](): void;
}

/** Starts recording this thread. Recorders may overlap. */
export function start(options?: Options): Recorder;

/**
 * Records until `fn` has settled and the one-shot work that it queued has run. If `fn` fails, this
 * rejects with that error, and the trace is on its `trace` property.
 */
export function record(fn: () => unknown, options?: RecordOptions): Promise<Trace>;

/** Notes a point. It queues nothing, and does nothing when nothing records. */
export function mark(label: string): void;

/** The current place, or `null` when nothing records. */
export function where(): Place | null;

/** Reads a trace file, whether its process ended well, was killed or still runs. */
export function load(path: string | URL): Trace;

/** The first point where two traces differ in order, or `null`. */
export function diff(a: Trace, b: Trace): Difference | null;
