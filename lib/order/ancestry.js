'use strict';
// What must have come before one node. It is collected backwards, only as far as a proof asks.

const { isCallback } = require('./nodes');

/**
 * @typedef {import('./types').Node} Node
 * @typedef {import('./types').Link} Link
 * @typedef {import('./types').Rule} Rule
 *
 * @typedef {object} Visit
 * @property {Node} node
 * @property {number} level
 * @property {Rule} rule the most telling one on the way
 * @property {(string | null)[]} [queues] if the way ends in homes alone, the queues that it passes
 */

// What of an ancestor is over: its start and its own code, the code around it too, or its whole gap.
const [AFTER_START, AFTER_END, AFTER_GAP] = [0, 1, 2];
const LONG_WAY = 1000;
const SILENT = new Set(['within', 'queued', 'continues', 'settled']);

/**
 * @param {Rule} rule
 * @param {Link} link
 */
function moreTelling(rule, { type }) {
  const addsNothing = SILENT.has(type) || (type === 'subscription' && rule !== 'cause');
  return addsNothing ? rule : /** @type {Rule} */ (type);
}

class Ancestry {
  #prover;
  #earlier;
  #later;
  #proven;
  /** @type {Map<number | string, number>} */
  #levels = new Map();
  /** @type {Map<number | string, (string | null)[]>} */
  #queues = new Map();
  /** @type {Visit[]} Reached, but older than anyone has asked about. */
  #unread = [];
  /** @type {number[]} */
  #callbacks = [];
  /** @type {{ link: Link, level: number }[]} Links that hold for one of several nodes. */
  #alternatives = [];
  #crossesGap;
  #stridden = Number.POSITIVE_INFINITY;
  #oldestQueuer = Number.POSITIVE_INFINITY;

  /**
   * @param {import('./prover').Prover} prover
   * @param {Node} earlier
   * @param {Node} later
   * @param {number} level
   * @param {Map<number | string, Rule | false>} [proven] what `earlier` is known to precede
   */
  constructor(prover, earlier, later, level, proven) {
    this.#prover = prover;
    this.#earlier = earlier;
    this.#later = later;
    this.#proven = proven;
    this.#crossesGap = level === AFTER_GAP;
    this.#unread.push({ node: later, level, rule: 'cause' });
  }

  /**
   * @param {Visit} visit
   * @param {Visit[]} stack
   */
  #expand(visit, stack) {
    const { node, level, rule } = visit;
    const endsGap = isCallback(node);
    if (endsGap) this.#callbacks.push(node.step.id);
    this.#crossesGap ||= endsGap;

    const { home, waits, follows } = node.links();
    // The stack gives back the subscriber first, which is the short way through an async function.
    for (const link of home ? [...follows, home, ...waits] : follows) {
      let next = link.isSync ? AFTER_START : AFTER_END;
      if (level === AFTER_GAP || endsGap) next = AFTER_GAP;
      if (link.from.length > 1) this.#alternatives.push({ link, level: next });
      if (link.from.length > 1 || !this.#prover.holds(link, 'early', this.#earlier)) continue;
      const queues = link === home && !endsGap ? this.#queuesThrough(visit) : undefined;
      stack.push({ node: link.from[0], level: next, rule: moreTelling(rule, link), queues });
    }
  }

  /**
   * A line of homes counts from its last step that ran after the earlier node.
   * @param {Visit} visit
   */
  #queuesThrough({ node: { step, order }, queues }) {
    const passed = step.id > this.#earlier.step.id ? [] : queues;
    return passed && order === -1 && !passed.includes(step.queue)
      ? [...passed, step.queue]
      : passed;
  }

  /**
   * Most of a long line is plain, so the far end of that is tried before all that lies along it.
   * @param {Visit} visit
   * @param {Visit[]} stack
   */
  #takeShortCut({ node, level, rule }, stack) {
    const floor = this.#earlier.step.id;
    if (node.order !== -1 || node.step.id - floor < LONG_WAY || node.step.id > this.#stridden)
      return;
    const far = this.#prover.graph.stride(node, floor);
    if (far === undefined) return;
    this.#stridden = far.step.id;
    stack.push({ node: far, level: Math.max(level, AFTER_END), rule });
  }

  /**
   * Reads every ancestor from this step on, until one passes a test.
   * @param {number} floor
   * @param {(visit: Visit) => Rule | false | undefined} [test]
   */
  #readDownTo(floor, test) {
    const stack = this.#unread;
    this.#unread = [];
    for (let visit = stack.pop(); visit !== undefined; visit = stack.pop()) {
      const { node, level, queues } = visit;
      this.#prover.budget.spend();
      if (node.step.id < floor) {
        this.#unread.push(visit);
        continue;
      }
      const rule = test?.(visit);
      if (rule) return rule;
      const earlier = this.#earlier;
      if (
        level === AFTER_START &&
        node.step.id === earlier.step.id &&
        !(earlier.order < node.order)
      )
        continue;
      if ((this.#levels.get(node.key) ?? -1) >= level && (!queues || this.#queues.has(node.key)))
        continue;
      this.#levels.set(node.key, Math.max(level, this.#levels.get(node.key) ?? 0));
      if (queues) {
        this.#queues.set(node.key, queues);
        this.#oldestQueuer = Math.min(this.#oldestQueuer, node.step.id);
      }

      const far =
        node.step.id > earlier.step.id
          ? this.#prover.graph.leap(node, Math.max(floor, earlier.step.id))
          : node;
      if (far === node) {
        this.#expand(visit, stack);
        this.#takeShortCut(visit, stack);
      } else stack.push({ ...visit, node: far, level: Math.max(level, AFTER_END) });
    }
    return false;
  }

  /**
   * The rule by which the later node descends from one of these.
   * @param {Set<number | string>} hull
   */
  descent(hull) {
    return this.#readDownTo(this.#earlier.step.id, ({ node, level, rule }) => {
      if (node === this.#later && level === AFTER_START) return false;
      const known = this.#proven?.get(node.key);
      if (known) return rule === 'cause' ? known : rule;
      if (!hull.has(node.key)) return false;
      return rule === 'cause' && node.step.id === this.#later.step.id ? 'same-code' : rule;
    });
  }

  /**
   * Whether a line of homes may still lead to this node or an older one.
   * @param {Node} node
   */
  mayQueueAfter(node) {
    this.#readDownTo(node.step.id);
    const mayShareStep = this.#oldestQueuer <= node.step.id;
    return mayShareStep || this.#unread.some(({ queues }) => queues);
  }

  /**
   * If something that ran after the earlier node has its place in the queues from this one, the
   * queues on the way.
   * @param {Node} node
   */
  queuesFrom(node) {
    return this.#queues.get(node.key);
  }

  /**
   * The latest step before this one that is still to be read.
   * @param {number} id
   */
  nextStepBelow(id) {
    return this.#unread.reduce(
      (latest, { node }) => (node.step.id < id ? Math.max(latest, node.step.id) : latest),
      0,
    );
  }

  crossesGap() {
    return this.#crossesGap;
  }

  /** @param {Node} node */
  isAfterGapOf(node) {
    this.#readDownTo(node.step.id);
    return this.#levels.get(node.key) === AFTER_GAP;
  }

  /**
   * The first few callbacks among the ancestors that ran after this step.
   * @param {number} id
   * @param {number} count
   */
  callbacksAfter(id, count) {
    const ids = [...new Set(this.#callbacks.filter((each) => each > id))].sort((a, b) => a - b);
    return ids.slice(0, count).flatMap((each) => this.#prover.graph.step(each) ?? []);
  }

  /** @returns {Rule | false} */
  viaAlternatives() {
    const prover = this.#prover;
    const earlier = this.#earlier;
    for (const { link, level } of [...this.#alternatives]) {
      const goal = level === AFTER_START ? 'start' : level === AFTER_END ? 'deferred' : 'gap';
      if (
        link.from.every((node) => prover.precedes(earlier, node, goal)) &&
        prover.holds(link, 'early', earlier)
      )
        return /** @type {Rule} */ (link.type);
    }
    return false;
  }
}

exports.AFTER_END = AFTER_END;
exports.AFTER_GAP = AFTER_GAP;
exports.AFTER_START = AFTER_START;
exports.Ancestry = Ancestry;
