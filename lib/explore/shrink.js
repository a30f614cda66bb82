'use strict';
// Makes a failing plan as small as it can be: the fewest decisions, each as near to the conflict as
// it will go, and then the shortest delays.

const { decisionAt, delayFor, isStall, itemKey } = require('./decisions');
const { swapOf } = require('./swaps');

/**
 * @typedef {import('./types').Decision} Decision
 * @typedef {import('./types').Run} Run
 * @typedef {(decisions: Decision[]) => Promise<{ run: Run, fails: boolean }>} Attempt
 */

// Several delays that add up may give way to a longer one.
const MOST_MERGED = 6;
// Where many delays add up to a failure, few can be dropped.
const MOST_ATTEMPTS = 60;
const PAST = 0.005;
// A delay is known well enough to within a millisecond, or within this share of it.
const PRECISION = 0.02;

/**
 * @param {Decision[]} all
 * @param {Attempt} attempt
 */
async function dropChunks(all, attempt) {
  let kept = all;
  let left = MOST_ATTEMPTS;
  for (let size = kept.length; size > 1 && kept.length > 1; ) {
    size = Math.ceil(Math.min(size, kept.length) / 2);
    // From the end, since a delay changes the meaning of those after it.
    for (let end = kept.length; end > 0 && kept.length > 1; end -= size) {
      if (left-- === 0) return kept;
      const rest = kept.toSpliced(Math.max(end - size, 0), Math.min(size, end));
      if (rest.length > 0 && (await attempt(rest)).fails) kept = rest;
    }
  }
  return kept;
}

/**
 * @param {Decision[]} all
 * @param {Attempt} attempt
 * @param {number} maxDelay
 * @returns {Promise<Decision[]>}
 */
async function fewest(all, attempt, maxDelay) {
  const kept = await dropChunks(all, attempt);
  if (kept.length === 1 || kept.length > MOST_MERGED) return kept;
  const longest = kept.map((decision) => ({ ...decision, ms: maxDelay }));
  const singles = longest.map((decision) => [decision]);
  const fewer = kept.length > 2 ? kept.map((_, index) => longest.toSpliced(index, 1)) : [];
  for (const decisions of [...singles, ...fewer])
    if ((await attempt(decisions)).fails) return fewest(decisions, attempt, maxDelay);
  return kept;
}

/**
 * @param {Run} run
 * @param {import('./types').Delay} delay of another run
 */
const happeningsBeside = ({ threads }, { item }) =>
  threads.find(({ name }) => name === item.thread.name)?.happenings ?? [];

/**
 * The decisions that would instead hold up what the delayed item leads to, for as long.
 * @param {Decision} decision
 * @param {Run} failing
 * @param {Run} passing
 */
function laterPlaces(decision, failing, passing) {
  const delay = delayFor(failing, decision);
  if (delay === undefined) return [];
  const happenings = happeningsBeside(passing, delay);
  const first = happenings.find(({ item }) => itemKey(item) === itemKey(delay.item));
  if (first === undefined) return [];
  // A thread that blocks moves its clock on, so the two runs may reach the item at different times.
  const since = isStall(decision) ? delay.time : first.time;
  const release = since + delay.ms;
  /** @type {Set<import('./types').Item | undefined>} */
  const line = new Set([first.item]);
  return happenings.flatMap((happening) => {
    const { item, time } = happening;
    if (line.has(item.cause)) line.add(item);
    if (!line.has(item) || time <= since || time >= release || !item.site.isSearched) return [];
    const later = decisionAt(happening, decision.ms);
    return isStall(later) ? [] : { ...later, thread: decision.thread };
  });
}

/**
 * Delaying the first step of a job delays all of it, and says little. The last step whose delay
 * still fails is the one that conflicts.
 * @param {Decision[]} decisions
 * @param {number} index
 * @param {{ failing: Run, passing: Run }} runs with and without that decision
 * @param {Attempt} attempt
 */
async function latest(decisions, index, { failing, passing }, attempt) {
  let best = { decision: decisions[index], failing };
  for (let left = laterPlaces(best.decision, failing, passing); left.length > 0; ) {
    const middle = left.length >> 1;
    const { run, fails } = await attempt(decisions.with(index, left[middle]));
    if (fails) best = { decision: left[middle], failing: run };
    left = fails ? left.slice(middle + 1) : left.slice(0, middle);
  }
  return best;
}

/**
 * The lengths at which a delay lets one more thing go first, shortest first.
 * @param {Decision} decision
 * @param {Run} failing
 * @param {Run} passing
 */
function turningPoints(decision, failing, passing) {
  const delay = delayFor(failing, decision);
  if (delay === undefined) return [];
  const lengths = [failing, passing]
    .flatMap((run) => happeningsBeside(run, delay))
    .map(({ time }) => Math.round((time - delay.time + PAST) * 1000) / 1000)
    .filter((ms) => ms > 0 && ms < decision.ms);
  return [...new Set(lengths)].sort((a, b) => a - b);
}

/**
 * @param {Decision[]} decisions
 * @param {number} index of the one to shorten
 * @param {Run} failed a run of them
 * @param {Attempt} attempt
 * @returns {Promise<import('./types').Shortened | undefined>} nothing, if it is not needed at all
 */
async function shortest(decisions, index, failed, attempt) {
  const without = await attempt(decisions.toSpliced(index, 1));
  if (without.fails) return undefined;

  const runs = { failing: failed, passing: without.run };
  const { decision, failing } = await latest(decisions, index, runs, attempt);
  const result = { decision, least: decision.ms, failing, passing: without.run };
  let tooShort = 0;
  /** @param {number} ms */
  async function probe(ms) {
    const { run, fails } = await attempt(decisions.with(index, { ...decision, ms }));
    if (fails) Object.assign(result, { least: ms, failing: run });
    else tooShort = ms;
    // It may have failed in another way.
    if (run.failures.length === 0) result.passing = run;
    return fails;
  }

  const points = turningPoints(decision, failing, without.run);
  const open = () => points.filter((ms) => ms > tooShort && ms < result.least);
  for (let left = open(); left.length > 0; left = open()) await probe(left[left.length >> 1]);

  // What counts may be the time itself, or something outside the thread.
  const step = () => Math.max(1, result.least * PRECISION);
  const isOpen = () => result.least - tooShort > step();
  if (isOpen() && (await probe(Math.ceil(result.least - step()) - PAST)))
    while (isOpen()) await probe(Math.round((tooShort + result.least) * 5) / 10);
  return result;
}

/**
 * A stall holds up everything. To hold up only the work that it let something overtake says more.
 * @param {import('./types').Shortened} shortened
 * @param {number} maxDelay
 */
function insteadOfStall(shortened, maxDelay) {
  const { decision } = shortened;
  const overtaken = isStall(decision) ? swapOf(shortened)?.overtaken : undefined;
  const plainer = overtaken && decisionAt(overtaken, maxDelay);
  return plainer && !isStall(plainer) ? { ...plainer, thread: decision.thread } : undefined;
}

module.exports = { fewest, insteadOfStall, shortest };
