'use strict';
// The causal graph of one trace: who ran, queued, continued or settled what. Nodes are made when
// they are asked for, since a trace has millions. Node's own contracts are in contracts.js.

const { KINDS } = require('../runtime/native');
const { Trait, is } = require('../trace/kinds');
const { Column } = require('../trace/row');
const {
  contractsOfScope,
  contractsOfStep,
  doubtsInsideScope,
  doubtsOfScope,
} = require('./contracts');
const { linksOfReaction } = require('./promises');

/**
 * @typedef {import('./types').Node} Node
 * @typedef {import('./types').Link} Link
 * @typedef {import('./types').Links} Links
 * @typedef {import('./types').Doubt} Doubt
 * @typedef {import('../trace/facts').Fact} Fact
 * @typedef {import('../trace/row').Row} Row
 * @typedef {import('../trace/steps').Step} Step
 */

const {
  cause: CAUSE,
  subscriber: SUBSCRIBER,
  kind: KIND,
  ticket: TICKET,
  scope: SCOPE,
  via: VIA,
} = Column;
const ADOPT = KINDS.indexOf('adopt');
const REMEMBERED_NODES = 10_000;

class Graph {
  /** @type {Map<number | string, Node>} */
  #nodes = new Map();
  /** @type {WeakMap<Node, Doubt[]>} */
  #inside = new WeakMap();
  /** @type {Map<number, [Node, Node][]>} */
  #borrowers = new Map();

  /** @param {import('../trace/ledger').Source} source */
  constructor(source) {
    this.source = source;
    this.facts = source.facts;
    /** Whether the trace says where in a step each thing was done. */
    this.hasScopes = source.hasFacts && source.detail === 'stacks';
  }

  /** Call it between judgements. Within one, a node stays the same object. */
  forgetIfLarge() {
    if (this.#nodes.size < REMEMBERED_NODES) return;
    this.#nodes.clear();
    this.#borrowers.clear();
  }

  /**
   * @param {Omit<Node, 'links'>} fields
   * @param {(node: Node) => Partial<Links>} linksOf
   */
  node({ key, step, order, owner, fact }, linksOf) {
    const known = this.#nodes.get(key);
    if (known) return known;
    /** @type {Links | undefined} */
    let links;
    /** @type {Node} */
    const node = {
      key,
      step,
      order,
      owner,
      fact,
      links: () => (links ??= complete(linksOf(node))),
    };
    this.#nodes.set(key, node);
    return node;
  }

  /**
   * @param {number} id
   * @returns {Node | undefined}
   */
  step(id) {
    const step = this.#nodes.get(id)?.step ?? this.source.steps.get(id);
    return (
      step &&
      this.node({ key: id, step, order: -1, owner: step.owner }, (node) => this.#linksOfStep(node))
    );
  }

  /**
   * The scope, or with none the step.
   * @param {number} id
   * @param {number} scope
   */
  container(id, scope) {
    const fact = scope === 0 ? undefined : this.facts.opening(scope);
    return scope === 0 ? this.step(id) : fact?.id === id ? this.ofFact(fact) : undefined;
  }

  /**
   * Something that was done in a step.
   * @param {string} key tells it from the step's other acts
   * @param {{ id: number, scope: number, owner: number, order?: number }} place
   * @param {(node: Node) => Doubt[]} doubtsOf
   * @param {Fact} [fact]
   * @param {(node: Node) => Link[]} [followsOf]
   * @returns {Node | undefined}
   */
  act(key, { id, scope, owner, order = Number.NaN }, doubtsOf, fact, followsOf) {
    const step = this.step(id)?.step;
    return (
      step &&
      this.node({ key: `${id} ${key}`, step, order, owner, fact }, (node) => {
        // Whatever a damaged file says, a scope lies in an earlier one.
        const around = fact?.opens && scope >= fact.opens ? undefined : this.container(id, scope);
        return {
          home: around && {
            type: 'within',
            from: [around],
            doubts: [...doubtsOf(node), ...this.#doubtsInside(around)],
          },
          follows: followsOf?.(node),
        };
      })
    );
  }

  /**
   * A scope, or the act that a fact records.
   * @param {Fact} fact
   * @param {Row['via']} [via] if a contract says better than the fact
   */
  ofFact(fact, via = fact.via) {
    const key = `${fact.order} ${via}`;
    if (fact.opens === 0) return this.act(key, fact, (at) => this.doubtsOfAct(at, via), fact);
    return this.act(
      key,
      fact,
      (at) => doubtsOfScope(this, at, fact),
      fact,
      (at) => contractsOfScope(this, at, fact),
    );
  }

  /**
   * A mark, a step, or the queueing of work.
   * @param {Row} row
   */
  ofRow(row) {
    if (row.type === 'callback' || row.type === 'task') return this.step(row.id);
    return this.act(String(row.order), row, (at) => this.doubtsOfAct(at, row.via));
  }

  /**
   * @param {Node} at
   * @param {Row['via']} via
   * @returns {Doubt[]}
   */
  doubtsOfAct(at, via) {
    if (this.hasScopes)
      return via === 'none' ? [] : [{ kind: via === 'library' ? via : 'node', at }];
    const { step } = at;
    const isNodes =
      step.type === 'task'
        ? step.fn?.origin === 'node' && step.kind === 'tick'
        : is(step, Trait.SERVICE);
    return [{ kind: isNodes ? 'node' : 'unseen', at }];
  }

  /**
   * The link from work to the act that queued it, or that subscribed.
   * @param {Node} node
   * @param {'queued' | 'continues'} type
   * @param {number} id of the step that acted
   * @returns {Link | undefined}
   */
  queueing({ step }, type, id) {
    const { scope, via, owner, executor } = step;
    const isPlain = this.hasScopes && via === 'none';
    /** @param {Node} at @returns {Doubt[]} */
    const doubtsOf = (at) =>
      !this.hasScopes && step.kind === 'tick' && step.fn?.origin === 'node'
        ? [{ kind: 'node', at }]
        : this.doubtsOfAct(at, via);
    const from = isPlain
      ? this.container(id, scope)
      : this.act(`queues ${step.id}`, { id, scope, owner }, doubtsOf);
    return (
      from && {
        type,
        from: [from],
        executor,
        doubts: [...this.#doubtsOfLender(from), ...this.#doubtsInside(from)],
      }
    );
  }

  /** @param {Node} node */
  #doubtsInside(node) {
    if (!node.fact?.opens) return [];
    const doubts = this.#inside.get(node) ?? doubtsInsideScope(this, node, node.fact);
    this.#inside.set(node, doubts);
    return doubts;
  }

  /**
   * A step whose promise others go on to use may only have been the first of them to ask.
   * @param {Node} at
   * @returns {Doubt[]}
   */
  #doubtsOfLender(at) {
    const unless = this.borrowersOf(at.step.id);
    return unless.length > 0 ? [{ kind: 'lent', at, unless }] : [];
  }

  /**
   * The step, paired with each other one that subscribed to a promise that it made.
   * @param {number} id
   * @returns {[Node, Node][]}
   */
  borrowersOf(id) {
    const loans = this.facts.about('borrowed', id, 'other');
    const lender = loans.length > 0 ? this.step(id) : undefined;
    if (lender === undefined || lender.step.kind === 'script') return [];
    const pairs =
      this.#borrowers.get(id) ??
      loans.flatMap((loan) => {
        const borrower = this.step(this.step(loan.id)?.step.subscriber ?? 0);
        return borrower ? [/** @type {[Node, Node]} */ ([lender, borrower])] : [];
      });
    this.#borrowers.set(id, pairs);
    return pairs;
  }

  /**
   * @param {Node} node
   * @returns {Partial<Links>}
   */
  #linksOfStep(node) {
    const { step } = node;
    if (is(step, Trait.REACTION)) return linksOfReaction(this, node);
    const home = this.queueing(node, 'queued', step.cause);
    if (home && is(step, Trait.TIMER) && this.facts.about('refreshed', step.ticket).length > 0)
      home.doubts?.push({ kind: 'refreshed', at: node });
    return { home, follows: contractsOfStep(this, node) };
  }

  /**
   * The earliest step above `floor` that the node's step goes back to by links that nothing is in
   * doubt about: to its subscriber, or else to its cause.
   * @param {Node} node
   * @param {number} floor
   */
  stride({ step }, floor) {
    if (!this.hasScopes) return undefined;
    const lenders = this.facts.valuesOf('borrowed', 'other');
    const refreshed = this.facts.valuesOf('refreshed', 'object');
    const id = this.source.steps.stride(step.id, floor, (cells, at) => {
      const next = cells[at + SUBSCRIBER] || cells[at + CAUSE];
      const isSure =
        cells[at + SCOPE] === 0 &&
        cells[at + VIA] === 0 &&
        cells[at + KIND] !== ADOPT &&
        !refreshed.has(cells[at + TICKET]);
      return isSure && !lenders.has(next) ? next : 0;
    });
    return id === step.id ? undefined : this.step(id);
  }

  /**
   * The earliest step that this one descends from within a run of like steps, above `floor`.
   * @param {Node} node
   * @param {number} floor
   */
  leap(node, floor) {
    const { step } = node;
    const isInRun = node.order === -1 && step.id > step.run;
    if (!isInRun || step.via !== 'none' || step.scope !== 0 || step.promise !== 0) return node;
    return this.step(this.source.steps.skipRun(step, floor + 1).id) ?? node;
  }
}

/**
 * @param {Partial<Links>} links
 * @returns {Links}
 */
const complete = ({ home, waits = [], follows = [] }) => ({ home, waits, follows });

exports.Graph = Graph;
