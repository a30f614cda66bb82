'use strict';
// How two steps came about in this run, for a person to read.

const { Flag } = require('../runtime/native');

/**
 * @typedef {import('../trace/steps').Step} Step
 * @typedef {import('./types').Chain} Chain
 */

const LINKS_KEPT = 6;
const LATEST_LINKS = 3;

/**
 * Follows both steps back, cause by cause, until they meet or one trail ends.
 * @param {import('../trace/ledger').Source['steps']} steps
 * @param {Step[]} ends
 * @returns {Chain[]}
 */
function chainsOf(steps, ends) {
  /** @type {Chain[]} */
  const chains = ends.map((origin) => ({ links: [], skipped: 0, length: 0, origin }));
  const [a, b] = chains;
  while (a.origin.id !== b.origin.id) {
    const [chain, other] = a.origin.id > b.origin.id ? [a, b] : [b, a];
    const step = chain.origin;
    const first = steps.skipRun(step, other.origin.id);
    const cause = first === step ? steps.get(step.cause) : first;
    if (cause === undefined) break;

    const times = first === step ? 1 : (step.id - first.id) / (step.id - step.cause);
    const last = chain.links.at(-1);
    chain.length += times;
    chain.origin = cause;
    if (last?.step.kind === step.kind && last.step.fn === step.fn && last.step.site === step.site) {
      last.times += times;
    } else if (!last || step.type === 'callback' || !(step.flags & Flag.INTERNAL)) {
      chain.links.push({ step, times });
    }
    if (chain.links.length > LINKS_KEPT)
      chain.skipped += chain.links.splice(LATEST_LINKS, 1).length;
  }
  return chains;
}

module.exports = { LATEST_LINKS, chainsOf };
