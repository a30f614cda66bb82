'use strict';
// Finds what a finding is about: one span, or a chain or a turn of many.

const Item = require('./item');
const { plural } = require('./words');

/**
 * @typedef {import('./recording')} Recording
 * @typedef {import('./data').Finding} Finding
 * @typedef {{ name: string, noun: string, finding: Finding }} Group
 * @typedef {{ item?: Item, group?: Group }} Subject for a group, `item` is its first span
 */

// A span stands for the whole if it has this much of it.
const NEARLY_ALL = 0.99;

/**
 * How many tasks the drains of a lane ran in a finding's time, and the drain that ran the most.
 * @param {Recording} recording
 * @param {string} lane
 * @param {Finding} finding
 */
function drainsIn(recording, lane, { start, end }) {
  const { base, unit } = recording.thread;
  const [table] = recording.lanes(lane);
  const counts = table.column('count');
  const last = table.rowsUpTo('start', (end - base) / unit + 0.5);
  let first = table.rowsUpTo('start', (start - base) / unit - 0.5);
  // One that began before this page's part reaches into it.
  if (first > 0 && new Item(table, first - 1).end > start + unit) first--;
  if (first >= last) return { tasks: 0 };
  let fullest = first;
  for (let row = first; row < last; row++) if (counts[row] > counts[fullest]) fullest = row;
  return {
    tasks: table.sumBefore('count', last) - table.sumBefore('count', first),
    first: new Item(table, first),
    fullest: new Item(table, fullest),
  };
}

/**
 * @param {Recording} recording
 * @param {Finding} finding
 * @returns {Subject}
 */
function subjectOf(recording, finding) {
  const { kind, start, end, count = 0 } = finding;
  const isChain = kind === 'starvation';
  if (!isChain && kind !== 'blocking' && kind !== 'stall')
    return { item: recording.spanFitting(start, end) };

  const [ticks, microtasks] = ['ticks', 'microtasks'].map((lane) =>
    drainsIn(recording, lane, finding),
  );
  const step = recording.spanFitting(start, end, recording.codeTables);
  const single = isChain
    ? [ticks.fullest, microtasks.fullest].find(
        (drain) => drain && drain.count >= count * NEARLY_ALL,
      )
    : step && step.duration >= (end - start) * NEARLY_ALL && step;
  if (single) return { item: single };

  const opener = isChain
    ? undefined
    : recording.spanFitting(start, start, recording.lanes('callback'));
  const [first] = [opener, ticks.first, microtasks.first]
    .flatMap((span) => span ?? [])
    .sort((a, b) => a.order - b.order);
  const name = [
    opener?.name,
    ticks.tasks > 0 && plural(ticks.tasks, 'tick'),
    microtasks.tasks > 0 && plural(microtasks.tasks, 'microtask'),
  ]
    .filter(Boolean)
    .join(' + ');
  if (first === undefined) return { item: recording.spanFitting(start, end) };
  return { item: first, group: { name, noun: isChain ? 'chain' : 'slow turn', finding } };
}

module.exports = { subjectOf };
