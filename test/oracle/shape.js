'use strict';
// What must hold of any trace's events, whatever the program did.

const QUEUE_OF_DRAIN = { ticks: 'tick', microtasks: 'microtask' };
// Times are doubles made from nanoseconds.
const ROUNDING = 1e-5;
const NEXT_PHASES = {
  main: ['timers', 'pending'],
  timers: ['pending', 'main'],
  pending: ['idle', 'check'],
  idle: ['prepare'],
  prepare: ['poll'],
  poll: ['pending', 'check'],
  check: ['close'],
  close: ['timers'],
};

const describe = ({ type, name, iteration }) => `${type} "${name}" of iteration ${iteration}`;

/** Yields each event with the spans around it, outermost first, and the sibling before it. */
function* withAncestors(events) {
  const path = [];
  for (const event of events) {
    const previous = path[event.depth];
    const ancestors = path.slice(0, event.depth);
    path.splice(event.depth, Infinity, event);
    yield { event, ancestors, previous };
  }
}

function* faultsOfPhase(phase, previous) {
  if (previous === undefined || previous.name === 'unknown' || previous.endLost) return;
  if (!NEXT_PHASES[previous.name].includes(phase.name)) yield `follows ${describe(previous)}`;
  const isNewIteration = phase.name === 'pending' && previous.name !== 'poll';
  if (phase.iteration !== previous.iteration + isNewIteration)
    yield `is numbered wrongly after ${describe(previous)}`;
  if (Math.abs(phase.start - previous.end) > ROUNDING) yield 'leaves a gap after the phase before';
}

function* faultsOfEvent({ event, ancestors, previous }) {
  const parent = ancestors.at(-1);
  if (ancestors.length !== event.depth) yield 'has no parent';
  if ((event.type === 'phase') !== (event.depth === 0)) yield `is at depth ${event.depth}`;
  if (event.end !== null && event.end < event.start) yield 'ends before it starts';
  if (previous?.end === null) yield `follows the open ${describe(previous)}`;
  if (previous && event.start < previous.end - ROUNDING) yield `overlaps ${describe(previous)}`;
  if (event.type === 'phase') yield* faultsOfPhase(event, previous);
  if (event.slept > event.end - event.start + 1) yield 'slept for longer than it lasted';
  if (parent === undefined) return;
  if (event.start < parent.start - ROUNDING) yield `starts before ${describe(parent)}`;
  if (parent.end !== null && (event.end === null || event.end > parent.end + ROUNDING))
    yield `outlasts ${describe(parent)}`;
  if (event.iteration !== parent.iteration) yield `is inside ${describe(parent)}`;
  if (parent.type === 'mark' || parent.type === 'gc') yield `is inside ${describe(parent)}`;
  if (event.type === 'task' && !(parent.type in QUEUE_OF_DRAIN)) yield 'is outside any drain';
  if (event.type === 'mark' && parent.type === 'phase') yield 'is outside any callback or drain';
  if (event.type === 'mark' && parent.count === 0) yield `is inside the empty ${describe(parent)}`;
}

/** Every way in which the spans of `trace` are not well nested and in the loop's order. */
function faultsOfShape(trace) {
  return Array.from(withAncestors(trace.events())).flatMap((entry) =>
    Array.from(faultsOfEvent(entry), (fault) => `${describe(entry.event)} ${fault}`),
  );
}

/** Each mark's place as the spans around it tell it, with its drain and its innermost span. */
function placesBySpans(trace) {
  const places = [];
  for (const { event, ancestors } of withAncestors(trace.events())) {
    if (event.type !== 'mark') continue;
    const drain = ancestors.findLast((span) => span.type in QUEUE_OF_DRAIN);
    places.push({
      label: event.name,
      iteration: ancestors[0]?.iteration,
      phase: ancestors[0]?.name,
      queue: QUEUE_OF_DRAIN[drain?.type] ?? null,
      drain,
      span: ancestors.at(-1),
    });
  }
  return places;
}

/** The drains that hold these marks, as in `ticks:2`. */
function drainsOf(places) {
  const drains = new Set(places.map((place) => place.drain).filter(Boolean));
  return Array.from(drains, ({ type, count }) => `${type}:${count}`);
}

module.exports = { drainsOf, faultsOfShape, placesBySpans };
