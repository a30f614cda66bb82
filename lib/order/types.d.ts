// The causal graph. docs/architecture.md explains the words.

import type { Verdict } from '..';
import type { Fact } from '../trace/facts';
import type { Row } from '../trace/row';
import type { Step } from '../trace/steps';

/** A callback or a task, or a part of one: a scope, or a single act. */
export interface Node {
  key: number | string;
  step: Step;
  /** Its place among the parts of its step: -1 for the step itself, and NaN if it is not known. */
  order: number;
  owner: number;
  /** What opened the scope, or recorded the act. */
  fact?: Fact;
  /** Worked out when they are first asked for. */
  links: () => Links;
}

export interface Links {
  /** What ran or queued it in this run. */
  home?: Link;
  /** What else it had to wait for. It is queued as soon as these and its home have all come. */
  waits: Link[];
  /** What else comes before it, however long before. */
  follows: Link[];
}

export interface Link {
  type: LinkType;
  /** The node comes after at least one of these. */
  from: Node[];
  /** It may come before the code around them has ended. */
  isSync?: boolean;
  /** The link holds only if the first of each pair always comes before the second. */
  provided?: [Node, Node][];
  doubts?: Doubt[];
  /** The promise in whose executor the link was made. */
  executor?: number;
}

export type LinkType = 'within' | 'queued' | 'continues' | 'settled' | Extract<Rule, Contract>;

type Contract =
  | 'all-of'
  | 'any-of'
  | 'one-promise'
  | 'subscription'
  | 'life'
  | 'in-order'
  | 'writes'
  | 'finish'
  | 'pipeline'
  | 'child'
  | 'worker'
  | 'connection';

export type Rule =
  | Contract
  | 'same-code'
  | 'cause'
  | 'one-gap'
  | 'drains-first'
  | 'immediates'
  | 'timers'
  | 'check-first'
  | 'batch'
  | 'exit'
  | 'close-last';

/** A sign that a link may be there by chance. lib/order/doubts.js has the table. */
export interface Doubt {
  kind:
    | 'library'
    | 'node'
    | 'delivery'
    | 'unseen'
    | 'unrecorded'
    | 'emitter'
    | 'listener'
    | 'resolver'
    | 'answered'
    | 'generator'
    | 'items'
    | 'borrowed'
    | 'lent'
    | 'replies'
    | 'senders'
    | 'refreshed'
    | 'unsettled'
    | 'unreferenced';
  at: Node;
  /** There is no doubt if the first of each pair always comes before the second. */
  unless?: [Node, Node][];
  /** For `items`: whether a node is the loop's own work. */
  isInLoop?: (node: Node) => boolean;
}

/** Whether the node might have come sooner than its link says, or later. */
export type Side = 'early' | 'late';

/** A doubt that stands, with the work that might have made the difference. */
export interface Chance {
  doubt: Doubt;
  rival?: Row | Fact;
  /** Why no rival could be ruled out. */
  blindness?: 'dropped' | 'version';
}

/** The steps from one of the two back to where their causes meet. Like steps in a row are one link. */
export interface Chain {
  /** In one of its steps a promise follows another. */
  adopts: boolean;
  /** Latest first, without the `skipped` ones of its middle. */
  links: { step: Step; times: number }[];
  skipped: number;
  length: number;
  origin: Step;
}

export type Reason =
  | { kind: 'private-queue' | 'detail' | 'missing' | 'too-long' | 'no-racers' }
  | { kind: 'dropped' | 'aborted'; row: Row }
  | { kind: 'no-cause' | 'outside'; step: Step }
  | ({ kind: 'chance' } & Chance);

export interface Judgement {
  verdict: Verdict;
  /** For `guaranteed`. */
  rule?: Rule;
  /** The steps around the two, and how each came about, if the trace has them. */
  path?: { steps: Step[]; chains: Chain[] };
  /** For `race`: the callbacks whose timing decided, the first on the side of the earlier point. */
  racers?: [Step, Step];
  /** For `unknown`. */
  reason?: Reason;
}
