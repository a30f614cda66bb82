// The addon's functions, as addon/glue/ exports them. Nothing here is public.

export type RingHandle = { readonly ring: unique symbol };
export type TraceHandle = { readonly trace: unique symbol };
// biome-ignore lint/suspicious/noExplicitAny: Node's internals have no types.
export type Untyped = any;
export type AnyFunction = (this: Untyped, ...args: Untyped[]) => Untyped;

export interface Site {
  name: string;
  file: string;
  line: number;
  column: number;
  origin: 'none' | 'user' | 'dependency' | 'node' | 'looptrace';
}

/** An error's class, its code and its frames, a line each; and apart from those, its message. */
export type ErrorText = [string, string];

/** An error or rejection that went to the program's listeners. */
export interface KeptError {
  error?: WeakRef<object>;
  outline: ErrorOutline;
  time: number;
}

export interface ErrorOutline {
  name: string;
  code: string;
  message: string;
  position?: [string, number, number];
}

/** Memory that the addon reads directly. Node's own numbers come as views of one element. */
export interface Links {
  slots: Float64Array;
  markers: Float64Array;
  stackedScopes: Uint32Array;
  lazyScopes: Uint32Array;
  initHooks: Uint32Array;
  beforeHooks: Uint32Array;
  asyncId: Float64Array;
  lastAsyncId: Float64Array;
  hasTick: Uint8Array;
  hasRejection: Uint8Array;
  loopStart: Float64Array;
  loopExit: Float64Array;
  timers: Int32Array;
  immediates: Uint32Array;
  hasExitCode: Int32Array;
  exitCode: Int32Array;
  threadId: number;
  ownFolder: string;
  projectFolder: string;
  noteError(error: unknown): ErrorText;
  describeFatalError(error: unknown): ErrorText;
  describeHandledError(error: unknown): ErrorText;
  describeRecentError(): ErrorText;
  describeRejection(): ErrorText;
  readMail(): void;
  locate(file: string, line: number, column: number): [string, number, number];
}

export interface Stall {
  message: string;
  start: number;
  time: number;
  iteration: number;
  stack: string;
}

export interface TraceFacts {
  about: string;
  detail: number;
  /** Milliseconds on the monotonic clock that all processes share. */
  timeOrigin: number;
  start: number;
  end: number;
  dropped: number;
  damaged: number;
  missing: number;
  firstChunk: number;
  /** The first that begins after the window. */
  chunks: number;
  stalls: Stall[];
  version: number;
  /** Its writer is gone, and never closed it. */
  wasCutShort: boolean;
  expectsBoard: boolean;
  /** Where in its file the mailbox lies, or 0. */
  mailbox: number;
  /** From the board, if that is there and sound. */
  ending?: {
    how: number;
    signal: number;
    code?: number;
    site: Site;
    error: string;
    message: string;
    omitted: number;
    isBehind: boolean;
  };
}

/** See `lt_entry` in addon/record/format.h. A site that is not known is blank. */
export interface BoardEntry {
  count: number;
  amount: number;
  owner: number;
  sort: number;
  state: number;
  fn: Site;
  site: Site;
  promise: Site;
  label: string;
  path: number;
  promisePath: number;
}

export interface WaitingWork {
  asyncId: number;
  kind: number;
  owner: number;
  fn: number;
  site: number;
  /** The `asyncId` of the stray that led to it. */
  lineage: number;
  delay: number;
  flags: number;
  /** For a stray: how often it ran, and the id of its first run. */
  runs: number;
  firstId: number;
}

/** What every copy of lib/ on this thread shares. */
export interface Shared {
  slots: Float64Array;
  internals?: import('../hooks/internals').Internals;
  hooks: Map<string, { users: number; patch: import('../hooks/patch').Patch }>;
  /** How many recorders need each detail. */
  details: number[];
  isPreloaded?: boolean;
  /** What the preload has learnt from the thread or process that started this one. */
  workerFile?: string;
  parent?: { pid: number; script: string };
  preloaded?: import('..').Recorder;
  /** One for each ring that has a mailbox. */
  mailReaders: Set<() => void>;
  isSelfTest?: boolean;
  lastOwner: number;
  /** The test adapters' state, for `looptrace/assert`. */
  testRun?: Untyped;
  thrown?: KeptError;
  rejection?: KeptError;
  /** While console lines are recorded, it is given what is written to stdout and stderr. */
  markChunk?: (chunk: unknown, encoding: unknown) => void;
  /** The start of the latest line that was marked before it was written. */
  echo?: string;
  workListeners: Set<() => void>;
}

export interface Addon {
  constants: Record<
    | 'details'
    | 'phases'
    | 'types'
    | 'kinds'
    | 'notes'
    | 'slots'
    | 'flags'
    | 'columns'
    | 'traits'
    | 'traitsOfKinds'
    | 'vias'
    | 'relations'
    | 'emitters'
    | 'sorts'
    | 'states'
    | 'endings',
    string
  > & { codes: Record<string, number>; minRing: number; maxRing: number; hasGlibc: boolean };
  shared?: Shared;

  // recording.c
  tryMicrotaskQueue(): void;
  /** Bytes between the caller and V8's stack limit, once that has been moved down by `loan`. */
  tryStackLimit(loan: number): number;
  prepare(twin: AnyFunction, other: AnyFunction, sibling: AnyFunction, bound: AnyFunction): void;
  closureOf(fn: AnyFunction): Untyped[];
  connect(links: Links): void;
  openRing(options: {
    size: number;
    detail: number;
    path: string | null;
    about: string;
    timeOrigin: number;
    stall: number;
    wantsConsole: boolean;
    wantsSamples: boolean;
    hasMailbox: boolean;
  }): RingHandle;
  copyRing(ring: RingHandle, how: number, owner: number): Buffer;
  closeRing(ring: RingHandle): void;
  takeTotals(ring: RingHandle, numbers: Float64Array): void;
  heapLimit(): number;
  setDetail(detail: number): void;
  mark(label: string): void;
  markConsoleLine(line: string): void;
  isInUnseenMicrotask(): boolean;

  // mail.c
  takeRequest(ring: RingHandle): string;
  postStatus(ring: RingHandle, text: string, milliseconds: number): void;
  isAlarmDue(ring: RingHandle): boolean;
  mailboxLayout(): { request: number; status: number; size: number };

  // process.c
  isLocked(fd: number): boolean;
  isLive(path: string): boolean;
  endOfRing(path: string): { time: number; wasAbrupt: boolean } | undefined;
  noteSignal(path: string, signal: number): void;
  tryLock(fd: number): boolean;
  renewGuard(): void;
  redirectNotices(path: string): void;
  /** The first text, other than an empty one, that any thread of this process gave on the topic. */
  firstInProcess(topic: number, text: string): string;
  /** Sixteen hexadecimal digits. */
  hash(text: string): string;

  // hooks.c
  beginTicks(): void;
  settle(): void;
  queueTick(): void;
  runTick(callback: unknown): void;
  subscribe(): void;
  expectJob(): void;
  makePromise(): void;
  settleAtOnce(): void;
  /** Returns the promise that the job helps to settle, if it is plumbing. */
  runReaction(): object | undefined;
  endReaction(): void;
  schedule(callback: unknown): void;
  runScheduled(callback: unknown): void;
  cancel(): void;
  beginIo(): void;
  note(kind: number, text: string, earlierId: number, earlierSite: number, time: number): void;
  /** Returns the id of the running callback or task. */
  noteRequest(note: number, text: string, idOfItsStart: number, status: number): number;
  learnJobs(handler: AnyFunction, awaiter: AnyFunction, generator: AnyFunction): boolean;
  nameRequest(handler: unknown): void;
  siteOfFunction(fn: unknown): Site | undefined;
  isInAsyncHook(): boolean;
  /** Of the code addresses on the stack; 0 if they cannot be read. */
  hashStack(seed: number): number;

  // facts.c
  noteFact(): void;
  takeChunk(): void;
  /** 0 if the file is not the user's. */
  usersSite(name: string, file: string, line: number, column: number): number;
  nameStep(site: number): void;
  siteOfName(name: string): number;
  /** `undefined` for one of Node's own, and negative for one in `events`. */
  siteOfListener(listener: unknown): number | undefined;
  sourceOfCaller(): [string, number, number] | undefined;
  /** For a test, since the slow way gives the same answers. */
  canWalk(): boolean;
  learnBuiltin(index: number): boolean;
  adoptHandle(asyncId: number, kind: number): void;
  adoptRunning(kind: number): void;

  // frameless.c
  frameless(observer: AnyFunction): AnyFunction;
  observeErrors(handler: AnyFunction): AnyFunction;

  // owners.c
  setOwner(owner: number): number;
  applyAs(owner: number, fn: AnyFunction, receiver: unknown, args: unknown[]): unknown;
  endOwner(owner: number): void;
  takeStrays(): WaitingWork[] | undefined;
  waitingFor(owner: number, withLoose: boolean): WaitingWork[];
  isWaiting(asyncId: number): boolean;
  onWorkDone(listener: (() => void) | null): void;
  liveSite(id: number): Site | undefined;

  // unfinished.c
  beginWait(): void;
  endWait(): void;
  describeHandle(asyncId: number, sort: number, label: number, port: number): void;
  beginReading(asyncId: number): void;
  noteDeadline(asyncId: number): void;
  queueChunk(asyncId: number): void;
  takeCensus(runningTimers: number): void;
  liveEntries(): BoardEntry[];
  noteExit(): void;
  /** How many have run on this thread. */
  countMicrotasks(): number;

  // traces.c
  readFile(fd: number, image: Buffer): void;
  openTrace(bytes: Buffer, from: number, to: number, first: number, last: number): TraceHandle;
  describeTrace(trace: TraceHandle): TraceFacts;
  readBoard(trace: TraceHandle): BoardEntry[];
  hideOwners(trace: TraceHandle, flagsByOwner: Uint8Array): void;
  siteOf(trace: TraceHandle, id: number): Site;

  // jobs.c
  findJobs(trace: TraceHandle): { fields: string; records: ArrayBuffer; stretches: ArrayBuffer };
  useJobs(trace: TraceHandle, stretches: Float64Array): void;
  followJob(trace: TraceHandle, job: number): void;

  // queries.c
  rowsOfChunk(trace: TraceHandle, chunk: number, types: number): Float64Array;
  chunkOf(trace: TraceHandle, id: number): number;
  lastMark(trace: TraceHandle, label: Buffer): Float64Array;
  fold(
    trace: TraceHandle,
    limit: number,
    showsAll: boolean,
    owner: number,
    pins: Float64Array,
  ): Float64Array;
  suspects(trace: TraceHandle): Float64Array;
  hasUsersSite(trace: TraceHandle): boolean;
  poolWaits(trace: TraceHandle): Float64Array;
  diff(a: TraceHandle, b: TraceHandle): { a: Float64Array; b: Float64Array };
}
