'use strict';
// Proves that one step must come before another in every run. It argues only from who queued what,
// never from the places that this run happened to show.
//
// A "gap" is a callback together with the drains after it. A task's "root" is the callback, or the
// loose task, that it descends from by links whose timing cannot vary. A promise reaction is loose
// if the step that subscribed and the step that settled could come in either order, or if
// another input of a Promise.all or Promise.race might have been the one that settled it.

const { Flag } = require('../runtime/native');
const { stepsOf } = require('../trace/steps');

/**
 * @typedef {import('../trace/steps').Step} Step
 * @typedef {'one-gap' | 'cause' | 'drains-first' | 'immediates' | 'timers' | 'check-first' | 'batch' | 'exit' | 'one-handle' | 'close-last' | 'connect-first' | 'one-promise'} Rule
 * @typedef {Generator<Goal, Rule | false, import('../runtime/addon').Untyped>} Proof
 * @typedef {Generator<Goal, unknown, import('../runtime/addon').Untyped>} Goal
 */

const RULE_REACH = 32;
const DEEPEST_PROOF = 60_000;
const REMEMBERED_ROOTS = 100_000;

// Callbacks that always run between a timers pass and the next check phase. A child's exit is not
// among them: `execFile` calls back from that or from a pipe's close, whichever is last.
const BEFORE_CHECK = new Set([
  'fs',
  'dns',
  'crypto',
  'zlib',
  'connect',
  'read',
  'accept',
  'http',
  'signal',
]);

// Handles that deliver one stream in order. A server is not one: its clients race each other.
const STREAMS = new Set(['read', 'http', 'message', 'zlib']);

/**
 * @param {Step} a
 * @param {Step} b
 */
const areOfOneHandle = (a, b) => a.ticket !== 0 && a.ticket === b.ticket;

/** @param {Step} step */
const isTimer = (step) => step.kind === 'timeout' || step.kind === 'interval';

/**
 * Runs a proof whose parts nest as deeply as a chain of callbacks is long.
 * @param {Goal} goal
 * @param {number} budget how many parts to try before giving up with `undefined`
 */
function solve(goal, budget) {
  const stack = [goal];
  let result;
  for (let spent = 0; stack.length > 0; spent++) {
    if (spent > budget || stack.length > DEEPEST_PROOF) return undefined;
    const next = stack[stack.length - 1].next(result);
    result = next.done ? next.value : undefined;
    if (next.done) stack.pop();
    else stack.push(next.value);
  }
  return result;
}

class Prover {
  #steps;
  #timersWaitForCheck;
  #budget;
  /** @type {Map<number, number>} */
  #roots = new Map();
  /** @type {Map<string, Rule | false>} */
  #proven = new Map();

  /** @param {import('../trace/image').TraceImage} image */
  constructor(image) {
    this.#steps = stepsOf(image);
    // Enough to walk every step of the trace a few times.
    this.#budget = 1_000_000 + image.bytes.length / 2;
    // Before libuv 1.48, which came with Node 22, a timers pass also ran timers armed during it.
    const [major, minor] = image.info.uv.split('.').map(Number);
    this.#timersWaitForCheck =
      Number.parseInt(image.info.node, 10) >= 22 && major * 1000 + minor >= 1048;
  }

  /**
   * What a reaction waited for besides its cause.
   * @param {Step} task
   */
  #otherParty(task) {
    const other = task.cause === task.subscriber ? task.settler : task.subscriber;
    return other === task.cause ? 0 : other;
  }

  /**
   * The steps after the last of which a task is queued at the latest, or `undefined` if one is lost.
   * @param {Step} task
   */
  #waitedFor(task) {
    const parties = [task.cause, this.#otherParty(task) || task.cause].flatMap((id) => {
      const party = this.#steps.get(id);
      if (party?.kind !== 'all') return [id];
      return this.#steps.inputsBeside(party).ids.filter((input) => input <= id);
    });
    const steps = [...new Set(parties)].map((id) => this.#steps.get(id));
    return steps.every((step) => step !== undefined) ? steps : undefined;
  }

  /**
   * Whether another input of a Promise.race might have settled it before this job did.
   * @param {Step} job
   * @returns {Generator<Goal, boolean, import('../runtime/addon').Untyped>}
   */
  *#mayLose(job) {
    if (job.kind !== 'race') return false;
    // An input that never settled, such as a deadline that was cleared, leaves no job to compare.
    if (this.#steps.get(job.subscriber)?.callback !== job.callback) return true;
    for (const id of this.#steps.inputsBeside(job).ids) {
      const rival = id > job.id ? this.#steps.get(id) : undefined;
      if (rival !== undefined && !(yield this.#precedes(job, rival))) return true;
    }
    return false;
  }

  /**
   * The steps that a loose task always follows.
   * @param {Step} task
   * @returns {Generator<Goal, Step[], import('../runtime/addon').Untyped>}
   */
  *#prerequisites(task) {
    /** @type {number[]} */
    let ids = [];
    for (const id of [task.cause, this.#otherParty(task)]) {
      const party = this.#steps.get(id);
      if (party === undefined) continue;
      const inputs = party.kind === 'all' ? this.#steps.inputsBeside(party) : undefined;
      if (inputs?.areOfOneCall) ids = ids.concat(inputs.ids);
      else ids.push((yield this.#mayLose(party)) ? party.subscriber : id);
    }
    return ids.flatMap((id) => this.#steps.get(id) ?? []);
  }

  /**
   * Whether a task is queued by the same step in every run.
   * @param {Step} task
   * @returns {Generator<Goal, boolean, import('../runtime/addon').Untyped>}
   */
  *#isTied(task) {
    const cause = this.#steps.get(task.cause);
    const parties = this.#waitedFor(task);
    if (cause === undefined || parties === undefined) return false;
    for (const party of parties)
      if (party.id !== cause.id && !(yield this.#precedes(party, cause))) return false;
    return !(yield this.#mayLose(cause));
  }

  /**
   * @param {Step} start
   * @returns {Generator<Goal, Step, import('../runtime/addon').Untyped>}
   */
  *#rootOf(start) {
    const passed = [];
    let step = start;
    while (step.type === 'task' && !this.#roots.has(step.id)) {
      passed.push(step.id);
      const otherId = this.#otherParty(step);
      // In a run, each step stands to the one before it as the last does.
      const first = otherId === 0 ? this.#steps.skipRun(step) : step;
      const cause = first === step ? this.#steps.get(step.cause) : first;
      if (cause === undefined || (first === step && !(yield this.#isTied(step)))) break;
      step = cause;
    }
    const root = this.#steps.get(this.#roots.get(step.id) ?? 0) ?? step;
    if (this.#roots.size > REMEMBERED_ROOTS) this.#roots.clear();
    for (const id of passed.slice(0, REMEMBERED_ROOTS)) this.#roots.set(id, root.id);
    return root;
  }

  /**
   * @param {Step} a
   * @param {Step} b
   * @returns {Proof}
   */
  *#precedes(a, b) {
    if (a.id >= b.id) return false;
    if (b.cause === a.id && a.kind !== 'race') return 'cause';
    const key = `${a.id}<${b.id}`;
    if (!this.#proven.has(key)) {
      // The loser of a race may stem from its winner, which leads back to the same question.
      this.#proven.set(key, false);
      this.#proven.set(key, yield this.#searchPrecedes(a, b));
    }
    return this.#proven.get(key) ?? false;
  }

  /**
   * @param {Step} a
   * @param {Step} b
   * @returns {Proof}
   */
  *#searchPrecedes(a, b) {
    const rootOfA = yield this.#rootOf(a);
    const rootOfB = yield this.#rootOf(b);
    // A loose task can only come later than it did, so `b` may hang from one.
    for (let root = rootOfB; root.id >= rootOfA.id; ) {
      if (root.id === rootOfA.id) return 'one-gap';
      const cause = root.type === 'task' ? this.#steps.get(root.cause) : undefined;
      if (cause === undefined || (yield this.#mayLose(cause))) break;
      root = yield this.#rootOf(cause);
    }
    for (const earlier of rootOfB.type === 'task' ? yield this.#prerequisites(rootOfB) : []) {
      const rule = earlier.id === a.id ? 'cause' : yield this.#precedes(a, earlier);
      if (rule) return rule;
    }
    if (yield this.#subscribedFirst(a, rootOfB)) {
      // Which promise a reaction belongs to is not recorded. A user's step can settle several, but
      // the end of one of Node's own async functions settles one.
      const settler = this.#steps.get(a.settler);
      if (settler?.kind === 'await' && settler.fn?.file.startsWith('node:')) return 'one-promise';
    }
    return (yield this.#gapPrecedes(rootOfA, b, false)) || (yield this.#deliveredFirst(a, b));
  }

  /**
   * Whether one step settled the promises of two reactions, and `a` always subscribes first.
   * @param {Step} a
   * @param {Step} b
   * @returns {Generator<Goal, boolean, import('../runtime/addon').Untyped>}
   */
  *#subscribedFirst(a, b) {
    if (a.type !== 'task' || b.type !== 'task' || a.id >= b.id) return false;
    if (a.settler === 0 || a.settler !== b.settler) return false;
    const [first, second] = [a, b].map((task) => this.#steps.get(task.subscriber));
    if (first === undefined || second === undefined) return false;
    return first.id === second.id || Boolean(yield this.#precedes(first, second));
  }

  /**
   * Two callbacks of one handle may be a single one in another run, with no drain between the
   * deliveries. So only the first itself is ahead of the second, and its ticks of the second's work.
   * @param {Step} a
   * @param {Step} b
   * @returns {Proof}
   */
  *#deliveredFirst(a, b) {
    const first = a.kind === 'tick' ? this.#steps.get(a.cause) : a;
    if (first === undefined || !STREAMS.has(first.kind)) return false;
    /** @type {Step | undefined} */
    let later = b;
    for (let links = 0; later !== undefined && links < RULE_REACH; links++) {
      /** @type {Step} */
      const root = yield this.#rootOf(later);
      if (root.type !== 'callback' || root.id <= first.id) break;
      if (areOfOneHandle(first, root)) return (a === first || root.id !== b.id) && 'one-handle';
      later = this.#steps.get(root.cause);
    }
    return false;
  }

  /**
   * Whether the gap in which `root` runs is over before `step`, or with `mayShare`, holds it.
   * @param {Step} root
   * @param {Step} step
   * @param {boolean} mayShare
   * @returns {Proof}
   */
  *#gapPrecedes(root, step, mayShare) {
    const later = yield this.#rootOf(step);
    if (later.id <= root.id) return later.id === root.id && mayShare && 'drains-first';
    const key = `${root.id}${mayShare ? '=' : '|'}${later.id}`;
    if (!this.#proven.has(key)) {
      const rule =
        (yield this.#searchCauses(root, later, mayShare)) ||
        (root.type === 'task' && (yield this.#searchParties(root, later, mayShare)));
      this.#proven.set(key, rule);
    }
    return this.#proven.get(key) ?? false;
  }

  /**
   * Follows `later` back to `root`. If its causes lead elsewhere, one of the loop's rules may still
   * put `root` before a callback on the way; that would be one of the first after it.
   * @param {Step} root
   * @param {Step} start
   * @param {boolean} mayShare
   * @returns {Proof}
   */
  *#searchCauses(root, start, mayShare) {
    const callbacks = [];
    /** @type {Step | undefined} */
    let later = start;
    while (later?.type === 'callback' && later.id > root.id) {
      if (root.kind === 'script') return 'drains-first';
      callbacks.push(later.id);
      /** @type {Step | undefined} */
      const cause = this.#steps.get(later.cause);
      later = cause?.type === 'task' ? yield this.#rootOf(cause) : cause;
    }
    if (later?.id === root.id) return 'drains-first';

    for (const earlier of later && later.id > root.id ? yield this.#prerequisites(later) : []) {
      const rule = yield this.#gapPrecedes(root, earlier, mayShare || callbacks.length > 0);
      if (rule) return rule;
    }
    for (const id of root.type === 'callback' ? callbacks.slice(-RULE_REACH).reverse() : []) {
      const rule = yield this.#callbackRule(root, /** @type {Step} */ (this.#steps.get(id)));
      if (rule) return rule;
    }
    return false;
  }

  /**
   * A loose task runs in the gap of whichever of its parties is last.
   * @param {Step} task
   * @param {Step} later
   * @param {boolean} mayShare
   * @returns {Proof}
   */
  *#searchParties(task, later, mayShare) {
    /** @type {Rule | false} */
    let rule = false;
    for (const party of this.#waitedFor(task) ?? []) {
      rule = yield this.#gapPrecedes(yield this.#rootOf(party), later, mayShare);
      if (!rule) return false;
    }
    return rule;
  }

  /**
   * The loop's own promises about two callbacks.
   * @param {Step} a
   * @param {Step} b
   * @returns {Proof}
   */
  *#callbackRule(a, b) {
    if (b.phase === 'main' && b.kind === 'unknown') return !(a.flags & Flag.UNREFERENCED) && 'exit';
    if (b.kind === 'close' && areOfOneHandle(a, b)) return 'close-last';
    if (a.kind === 'connect' && b.kind === 'read' && this.#steps.areOfOneSocket(a, b))
      return 'connect-first';
    const causeOfA = this.#steps.get(a.cause);
    const causeOfB = this.#steps.get(b.cause);
    if (causeOfA === undefined || causeOfB === undefined) return false;

    const areImmediates = a.kind === 'immediate' && b.kind === 'immediate';
    if (areImmediates || (isTimer(a) && isTimer(b) && a.delay === b.delay)) {
      const isQueuedFirst = a.cause === b.cause || (yield this.#precedes(causeOfA, causeOfB));
      return isQueuedFirst && (areImmediates ? 'immediates' : 'timers');
    }
    if (a.kind !== 'immediate') return false;

    const queuedA = yield this.#rootOf(causeOfA);
    const queuedB = yield this.#rootOf(causeOfB);
    const checkIsNext =
      BEFORE_CHECK.has(queuedB.kind) || (isTimer(queuedB) && this.#timersWaitForCheck);
    if (isTimer(b) && checkIsNext)
      return (yield this.#gapPrecedes(queuedA, queuedB, true)) && 'check-first';

    const causeOfSibling =
      queuedB.kind === 'immediate' ? this.#steps.get(queuedB.cause) : undefined;
    if (causeOfSibling === undefined || queuedB.id === a.id) return false;
    return (yield this.#gapPrecedes(queuedA, causeOfSibling, true)) && 'batch';
  }

  /**
   * A proof that needs no depth, for when the full one is too deep: a reaction always follows its
   * subscriber, and any other step its cause.
   * @param {Step} start
   * @param {Step} ancestor
   * @param {number} budget
   */
  #byDescent(start, ancestor, budget) {
    /** @type {Step | undefined} */
    let step = start;
    for (let spent = 0; step !== undefined && step.id > ancestor.id && spent < budget; spent++)
      step = this.#steps.get(step.subscriber || step.cause);
    return step?.id === ancestor.id ? 'cause' : undefined;
  }

  /**
   * The rule by which `a` always comes before `b`; `false` if there is none, and `undefined` if
   * the search was given up.
   * @param {Step} a
   * @param {Step} b
   * @param {number} [budget]
   */
  prove(a, b, budget = this.#budget) {
    const rule = solve(this.#precedes(a, b), budget) ?? this.#byDescent(b, a, budget);
    return /** @type {Rule | false | undefined} */ (rule);
  }

  /**
   * Whether a task waited for a Promise.all or a Promise.race.
   * @param {Step} task
   */
  isCombined(task) {
    return ['all', 'race'].includes(this.#steps.get(task.settler)?.kind ?? '');
  }

  /**
   * Whether `b` waits for a Promise.all, one of whose inputs waits for `a`.
   * @param {Step} a
   * @param {Step} b
   */
  isJoinedByAll(a, b) {
    /** @type {Step | undefined} */
    let later = b;
    for (let links = 0; later !== undefined && later.id > a.id && links < RULE_REACH; links++) {
      const root = this.rootOf(later);
      const job = root.type === 'task' ? this.#steps.get(root.settler) : undefined;
      const caller = job?.kind === 'all' ? this.#steps.get(job.subscriber) : undefined;
      if (job && caller && caller.id !== a.id && !this.prove(a, caller)) {
        const ids = this.#steps.inputsBeside(job).ids.filter((id) => id > a.id);
        const inputs = ids.slice(0, RULE_REACH).flatMap((id) => this.#steps.get(id) ?? []);
        if (inputs.some((input) => this.prove(a, input))) return true;
      }
      later = this.#steps.get(root.cause);
    }
    return false;
  }

  /**
   * Whether `a` would always come first if it and `b` were reactions to one promise.
   * @param {Step} a
   * @param {Step} b
   */
  mayShareAPromise(a, b) {
    return solve(this.#subscribedFirst(a, b), this.#budget) === true;
  }

  /** @param {Step} step */
  rootOf(step) {
    return /** @type {Step | undefined} */ (solve(this.#rootOf(step), this.#budget)) ?? step;
  }
}

/** @param {import('../trace/image').TraceImage} image */
const proverOf = (image) => new Prover(image);

module.exports = { areOfOneHandle, isTimer, proverOf };
