'use strict';
// A trace's slow turns, and where the watchdog's samples found each.

const { NOTES } = require('../runtime/native');
const { withPath } = require('./events');

/**
 * @typedef {import('./row').Row} Row
 * @typedef {import('../runtime/addon').Site} Site
 *
 * @typedef {object} Sample
 * @property {number} from it stands for the time since the one before
 * @property {number} time
 * @property {string} note how sure it is; see addon/probes/samples.c
 * @property {Site[]} frames the user's, innermost first, or else one of a dependency's or Node's; `sampled-after` may have none
 * @property {Site} [callee]
 *
 * @typedef {{ row: Row, samples: Sample[], loading: number, suspended: number }} SlowTurn
 * The last two are how many of its milliseconds went on the start-up, and in how many the process did not run.
 *
 * @typedef {Sample & { share: number }} Spot the commonest sample of a function, with the share of all its samples
 */

/**
 * @param {import('./image').TraceImage} image
 * @returns {SlowTurn[]}
 */
function slowTurnsOf(image) {
  const rows = image.suspects().filter(({ depth }) => depth > 1);
  const isNote = (/** @type {Row} */ row, /** @type {string} */ name) =>
    row.type === 'note' && NOTES[row.note] === name;
  const mapped = new Map(
    rows.filter((row) => isNote(row, 'mapped')).map(({ fn, site }) => [fn, site]),
  );
  /** @param {(Site | undefined)[]} sites */
  const asWritten = (sites) =>
    sites.flatMap((site) => (site ? withPath(mapped.get(site) ?? site) : []));

  /** @type {SlowTurn[]} */
  const turns = [];
  let sampledUpTo = 0;
  for (const row of rows) {
    if (row.type === 'turn') turns.push({ row, samples: [], loading: 0, suspended: 0 });
    const turn = turns.at(-1);
    if (
      row.type === 'turn' ||
      turn === undefined ||
      isNote(row, 'mapped') ||
      isNote(row, 'suspended')
    )
      continue;
    const from = Math.max(sampledUpTo, turn.row.start);
    sampledUpTo = row.start;
    if (isNote(row, 'loading')) turn.loading += row.start - from;
    else if (isNote(row, 'called-from'))
      turn.samples.at(-1)?.frames.push(...asWritten([row.fn, row.site]));
    else if (row.fn || isNote(row, 'sampled-after')) {
      turn.samples.push({
        from,
        time: row.start,
        note: NOTES[row.note],
        frames: row.fn ? asWritten([row.fn]) : [],
        callee: row.site,
      });
    }
  }
  let first = 0;
  for (const { queuedAt: from, delay } of rows.filter((row) => isNote(row, 'suspended'))) {
    while (turns[first]?.row.end < from) first++;
    const turn = turns[first];
    if (turn)
      turn.suspended += Math.max(
        Math.min(turn.row.end, from + delay) - Math.max(turn.row.start, from),
        0,
      );
  }
  return turns;
}

/** @param {Sample[]} samples */
const timeOf = (samples) => samples.reduce((sum, { from, time }) => sum + time - from, 0);

/**
 * The longest first.
 * @param {Sample[]} samples
 * @param {(sample: Sample) => string} keyOf
 */
const groupsOf = (samples, keyOf) =>
  [...Map.groupBy(samples, keyOf).values()].sort((a, b) => timeOf(b) - timeOf(a));

/** @param {Site} site */
const functionOf = ({ name, file, line }) => `${name || line} ${file}`;

/**
 * The functions in which a stretch of a turn was spent, the busiest first.
 * @param {SlowTurn} turn
 * @param {Pick<Row, 'start' | 'end'>} stretch
 * @returns {Spot[]}
 */
function spotsIn(turn, { start, end }) {
  const within = turn.samples
    .filter(({ time }) => time >= start && time <= end)
    .map((sample) => ({ ...sample, from: Math.max(sample.from, start) }));
  // A thread that waited for a processor also answers late with no frame, so a few prove nothing.
  const framed = within.filter(({ frames }) => frames.length > 0);
  const samples = timeOf(within) - timeOf(framed) > (end - start) / 2 ? within : framed;
  const total = timeOf(samples) || 1;
  return groupsOf(samples, ({ frames, note }) =>
    note === 'sampled-after' ? note : functionOf(frames[0]),
  ).map((group) => {
    const [atLine] = groupsOf(group, ({ frames, note }) => `${frames[0]?.line} ${note}`);
    const [calling] = groupsOf(atLine, ({ callee }) => callee?.name ?? '');
    const callee = timeOf(calling) * 2 > timeOf(group) ? calling[0].callee : undefined;
    return { ...calling[0], callee, share: timeOf(group) / total };
  });
}

module.exports = { functionOf, slowTurnsOf, spotsIn };
