'use strict';
// Proves that one node comes before another in every run, from the links that it is told to trust.
//
// A proof works from both ends. From the later node it collects what must have come before. From
// the earlier one it climbs to what it cannot come later than. The two have to meet, or one of the
// loop's rules has to join them.

const { Ancestry, AFTER_END, AFTER_GAP, AFTER_START } = require('./ancestry');
const { isPrompt } = require('./contracts');
const { isCallback } = require('./nodes');
const { RULES, isExit } = require('./rules');

/**
 * @typedef {import('./types').Node} Node
 * @typedef {import('./types').Link} Link
 * @typedef {import('./types').Rule} Rule
 * @typedef {import('./types').Side} Side
 * @typedef {(doubt: import('./types').Doubt, side: Side, earlier: Node) => boolean} Trust
 *   `earlier` is the node that the proof wants to come first.
 * @typedef {keyof typeof GOALS} Goal
 */

// How far the earlier node has to be ahead: of the later one's start, of the end of the code around
// that, or only in the same gap or an earlier one.
const GOALS = { start: AFTER_START, deferred: AFTER_END, gap: AFTER_GAP };
const CALLBACKS_TRIED = 32;

class Prover {
  /** @type {Map<string, Map<number | string, Rule | false>>} */
  #proven = new Map();

  /**
   * @param {import('./graph').Graph} graph
   * @param {Trust} trusts
   * @param {import('./budget').Budget} budget
   */
  constructor(graph, trusts, budget) {
    this.graph = graph;
    this.trusts = trusts;
    this.budget = budget;
  }

  /**
   * @param {Link} link
   * @param {Side} side
   * @param {Node} earlier
   */
  holds({ doubts, provided }, side, earlier) {
    if (side === 'early' && provided?.some(([a, b]) => !this.precedes(a, b, 'deferred')))
      return false;
    return doubts === undefined || doubts.every((doubt) => this.trusts(doubt, side, earlier));
  }

  /**
   * What ran or queued the node, if it cannot have come sooner, or later, than by that.
   * @param {Node} node
   * @param {Side} side
   */
  homeOf(node, side) {
    const { home } = node.links();
    return home && this.holds(home, side, node) ? home.from[0] : undefined;
  }

  /**
   * The nodes after the last of which this one is queued at the latest.
   * @param {Node} node
   */
  deadlinesOf(node) {
    this.budget.spend();
    const { home, waits } = node.links();
    const links = home && [home, ...waits];
    return links?.every((link) => this.holds(link, 'late', node))
      ? links.map(({ from }) => from[0])
      : undefined;
  }

  /**
   * The node's home, if that is the same in every run and leaves nothing else to wait for.
   * @param {Node} node
   * @param {number} floor a run of like steps is crossed at once, but not down to this one
   */
  #tiedHomeOf(node, floor) {
    if (isCallback(node)) return undefined;
    const [home, ...others] = this.deadlinesOf(node) ?? [];
    if (home === undefined || this.homeOf(node, 'early') === undefined) return undefined;
    const { subscriber, settler } = node.step;
    const far = subscriber === settler ? this.graph.leap(node, floor) : node;
    if (far !== node) return far;
    return others.every((other) => other.key === home.key || this.precedes(other, home, 'deferred'))
      ? home
      : undefined;
  }

  /**
   * The earliest node that this one has a fixed place after.
   * @param {Node} node
   */
  rootOf(node) {
    let root = node;
    for (let home = this.#tiedHomeOf(root, 0); home; home = this.#tiedHomeOf(root, 0)) root = home;
    return root;
  }

  /**
   * The rule by which `a` always comes before `b`, or `false`. With a goal other than `start`, the
   * order within one piece of code is not checked, so `a` has to be the one that came first.
   * @param {Node} a
   * @param {Node} b
   * @param {Goal} [goal]
   * @returns {Rule | false}
   */
  precedes(a, b, goal = 'start') {
    if (a.step.id > b.step.id && goal !== 'gap') return false;
    const key = `${goal} ${a.key}`;
    const proven = this.#proven.get(key) ?? new Map();
    if (!proven.has(b.key)) {
      // The loser of a race may stem from its winner, which leads back to the same question.
      this.#proven.set(key, proven.set(b.key, false));
      proven.set(
        b.key,
        this.budget.nested(() => this.#search(a, b, goal, proven)),
      );
    }
    return proven.get(b.key);
  }

  /**
   * @param {Node} a
   * @param {Node} b
   * @param {Goal} goal
   * @param {Map<number | string, Rule | false>} proven
   */
  #search(a, b, goal, proven) {
    const ancestry = new Ancestry(this, a, b, GOALS[goal], goal === 'start' ? proven : undefined);
    return (
      ancestry.descent(this.#hullOf(a)) ||
      this.#inOneGap(a, ancestry) ||
      this.#inEarlierGap(a, ancestry) ||
      ancestry.viaAlternatives()
    );
  }

  /**
   * The keys of the node and of the parts of its step that it cannot outlast.
   * @param {Node} node
   */
  #hullOf(node) {
    const hull = new Set([node.key]);
    for (let part = node; part.order !== -1; ) {
      const around =
        part.links().waits.length > 0 ? this.#tiedHomeOf(part, 0) : this.homeOf(part, 'late');
      if (around === undefined) break;
      hull.add(around.key);
      part = around;
    }
    return hull;
  }

  /**
   * Both queues are first in, first out, so what one piece of code queued runs in one order.
   * @param {Node} a
   * @param {Ancestry} ancestry
   * @returns {Rule | false}
   */
  #inOneGap(a, ancestry) {
    /** @type {Set<string | null>} */
    const queues = new Set();
    /** @type {Node | undefined} */
    let node = a;
    while (node !== undefined && ancestry.mayQueueAfter(node)) {
      const ofB = ancestry.queuesFrom(node);
      // Whether ticks or microtasks go first depends on the queue that the code itself ran in.
      const isMixed = ofB && new Set([...queues, ...ofB]).size > 1 && queues.size > 0;
      if (ofB && (!isMixed || node.order === -1 || isPrompt(node))) return 'one-gap';
      if (node.order === -1) queues.add(node.step.queue);
      node = this.#tiedHomeOf(node, ancestry.nextStepBelow(node.step.id));
    }
    return false;
  }

  /**
   * @param {Node} a
   * @param {Ancestry} ancestry
   * @returns {Rule | false}
   */
  #inEarlierGap(a, ancestry) {
    if (!ancestry.crossesGap()) return false;
    if (ancestry.callbacksAfter(a.step.id, 1).some((callback) => isExit(callback, this)))
      return 'exit';
    /** @type {Rule} */
    let rule = 'drains-first';
    const waiting = [a];
    const seen = new Set();
    for (let node = waiting.pop(); node !== undefined; node = waiting.pop()) {
      if (seen.has(node.key)) continue;
      seen.add(node.key);
      if (ancestry.isAfterGapOf(node)) continue;
      if (isCallback(node)) {
        const found = this.#byLoopRule(node, ancestry);
        if (!found) return false;
        if (rule === 'drains-first') rule = found;
        continue;
      }
      const { subscriber, settler, id } = node.step;
      const far = subscriber === settler ? this.graph.leap(node, ancestry.nextStepBelow(id)) : node;
      const deadlines = this.deadlinesOf(node);
      if (deadlines === undefined) return false;
      for (const deadline of far === node ? deadlines : [far]) waiting.push(deadline);
    }
    return rule;
  }

  /**
   * @param {Node} callback
   * @param {Ancestry} ancestry
   */
  #byLoopRule(callback, ancestry) {
    for (const later of ancestry.callbacksAfter(callback.step.id, CALLBACKS_TRIED))
      for (const [rule, test] of RULES) if (test(callback, later, this)) return rule;
    return false;
  }
}

exports.Prover = Prover;
