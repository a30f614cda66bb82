'use strict';
// How two steps came about in this run, for a person to read.

const { Flag } = require('../runtime/native');
const { Column } = require('../trace/row');

/**
 * @typedef {import('../trace/steps').Step} Step
 * @typedef {import('./types').Chain} Chain
 */

const LINKS_KEPT = 6;
const LATEST_LINKS = 3;
const LINKS_READ = 1000;

/**
 * Passes over the middle of a long chain.
 * @param {import('../trace/ledger').Source['steps']} steps
 * @param {Chain} chain
 * @param {number} floor
 */
function hurry(steps, chain, floor) {
  let links = 0;
  const places = new Set();
  const { kind, fn, site, cause } = Column;
  const id = steps.stride(chain.origin.id, floor, (cells, at) => {
    if (places.size < 2) places.add(`${cells[at + kind]} ${cells[at + fn]} ${cells[at + site]}`);
    links += Number(cells[at + cause] > floor);
    return cells[at + cause];
  });
  const last = chain.links.at(-1);
  if (id === chain.origin.id || last === undefined) return;
  if (places.size === 1 && last.times > 1) last.times += links;
  else chain.skipped += links;
  chain.length += links;
  chain.origin = steps.get(id) ?? chain.origin;
}

/**
 * Follows both steps back, cause by cause, until they meet or one trail ends.
 * @param {import('../trace/ledger').Source['steps']} steps
 * @param {Step[]} ends
 * @returns {Chain[]}
 */
function chainsOf(steps, ends) {
  /** @type {Chain[]} */
  const chains = ends.map((origin) => ({
    links: [],
    skipped: 0,
    length: 0,
    adopts: false,
    origin,
  }));
  const [a, b] = chains;
  while (a.origin.id !== b.origin.id) {
    const [chain, other] = a.origin.id > b.origin.id ? [a, b] : [b, a];
    if (chain.length > LINKS_READ) hurry(steps, chain, other.origin.id + LINKS_READ);
    const step = chain.origin;
    const first = steps.skipRun(step, other.origin.id);
    const cause = first === step ? steps.get(step.cause) : first;
    if (cause === undefined) break;

    const times = first === step ? 1 : (step.id - first.id) / (step.id - step.cause);
    const last = chain.links.at(-1);
    chain.length += times;
    chain.adopts ||= step.kind === 'adopt';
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
