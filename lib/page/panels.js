'use strict';
// The lists under the timeline: findings, the order of the run, and the selection.

const { byId, element, fill } = require('./dom');
const { QUEUE_NAMES, queueAt } = require('./queues');
const { findingLinkOf, folded, hint, moreButton, partsOfRow, rowOf } = require('./rows');
const { duration, mebibytes, moment, number, plural } = require('./words');

/**
 * @typedef {import('./view')} View
 * @typedef {import('./item')} Item
 * @typedef {import('./dom').Child} Child
 */

const FINDINGS_LISTED = 50;
const ENDING_LISTED = 10;
const QUEUE_LISTED = 6;
const RUN_REACH = 60;

/** @param {View} view */
function showFindings(view) {
  const { findings, how, foot } = view.recording.thread;
  const isAbrupt = how === 'killed' || how === 'error' || how === 'unknown';
  fill(byId('ending'), [
    element('h2', 'Ending'),
    element(isAbrupt ? 'p.abrupt' : 'p', foot[0]),
    folded(foot.slice(1), ENDING_LISTED, (line) => element('p', line)),
  ]);
  fill(byId('findings'), [
    element('h2', findings.length > 0 ? plural(findings.length, 'finding') : 'Findings'),
    folded(findings, FINDINGS_LISTED, (finding) => findingLinkOf(view, finding)),
    findings.length === 0 && hint(isAbrupt ? 'None in what ran.' : 'Nothing looks wrong.'),
  ]);
}

/** @param {View} view */
function showLongest(view) {
  const { recording } = view;
  const { longest, since } = recording.thread;
  const rows = longest
    .filter(({ end }) => end >= since)
    .flatMap(
      ({ type, start, end }) => recording.spanFitting(start, end, recording.lanes(type)) ?? [],
    )
    .sort((a, b) => b.duration - a.duration)
    .map((item) => {
      const place = item.place || `at ${moment(item.start, 1)}`;
      const row = rowOf(view, item, duration(item.duration), { place });
      row.removeAttribute('aria-current');
      return row;
    });
  fill(byId('longest'), [rows.length > 0 && element('h2', 'Longest'), ...rows]);
}

/**
 * The events around the selection, as an outline.
 * @param {View} view
 */
function showRun(view) {
  const { recording, selected } = view;
  /** @type {View['accepts']} */
  function isWorthListing(table, row) {
    if (table.lane !== 'phase') return table.lane !== 'gc' && view.accepts(table, row);
    return table.column('size')[row] > 0 || table.column('amount')[row] > 0;
  }
  const items = selected ? [selected] : [];
  for (const direction of /** @type {const} */ ([-1, 1])) {
    let order = selected?.order ?? 0;
    for (let count = 0; count < RUN_REACH; count++) {
      const item = recording.neighbour(recording.tables, order, direction, isWorthListing);
      if (item === undefined) break;
      items.push(item);
      order = item.order;
    }
  }
  const rows = items
    .sort((a, b) => a.order - b.order)
    .map((item) => {
      const row = rowOf(view, item, item.lane !== 'mark' && duration(item.duration));
      row.style.setProperty('--depth', String(recording.ancestorsOf(item).length));
      row.dataset.order = String(item.order);
      return row;
    });

  // A row that was in sight stays where it was, so that the list holds still under the pointer.
  const panel = byId('run');
  const find = () =>
    /** @type {HTMLElement | null} */ (panel.querySelector(`[data-order="${selected?.order}"]`));
  const before = (find()?.offsetTop ?? Number.NaN) - panel.scrollTop;
  fill(panel, [
    element('h2', 'What ran, in order'),
    ...rows,
    rows.length === 0 && hint('Nothing.'),
  ]);
  const margin = panel.clientHeight / 5;
  const isNear = before > -margin && before < panel.clientHeight + margin;
  const place = isNear ? Math.min(Math.max(before, margin), 4 * margin) : 2 * margin;
  panel.scrollTop = (find()?.offsetTop ?? 0) - place;
}

/**
 * @param {View} view
 * @param {Item} item
 * @returns {Record<string, Child>}
 */
function factsOfWork(view, item) {
  const { recording } = view;
  /** @param {Parameters<Item['link']>[0]} column */
  function linkTo(column) {
    const step = recording.stepOrHole(item.link(column));
    return step ? rowOf(view, step) : item.link(column) > 0 && 'a step that is not in this page';
  }
  const { queuedAt, kind } = item;
  const isTimer = kind === 'timeout' || kind === 'interval';
  const wait = queuedAt === undefined ? undefined : item.start - queuedAt;
  const late = isTimer && wait !== undefined ? wait - item.get('delay') : 0;
  const rival = recording.stepWithId(recording.thread.races[item.get('id')] ?? 0);
  const hasTwoParents = item.link('subscriber') !== item.link('settler');
  return {
    Cause: linkTo('cause') || (recording.hasTasks && kind !== 'script' && 'not known'),
    'First set by': linkTo('firstCause'),
    Subscriber: hasTwoParents && linkTo('subscriber'),
    'Settled by': hasTwoParents && linkTo('settler'),
    'Races with': rival && rowOf(view, rival),
    ...item.places,
    Waited: wait !== undefined && duration(wait) + (late > 0 ? `, ${duration(late)} late` : ''),
  };
}

/**
 * @param {View} view
 * @param {Item} item
 */
function showDetails(view, item) {
  const ancestors = view.recording.ancestorsOf(item);
  const phase = ancestors.at(0);
  const iteration = phase && phase.name !== 'main' && `iteration ${number(phase.get('iteration'))}`;
  const drain = ancestors.findLast(({ isDrain }) => isDrain);
  const cause = view.recording.causeOf(item);
  /** @type {Record<string, Child>} */
  const facts = {
    What: item.description,
    Step: item.explanation,
    Where: phase ? [iteration, phase.name, drain?.lane].filter(Boolean).join(' › ') : item.place,
    When: moment(item.start) + (item.lane === 'mark' ? '' : `, for ${duration(item.duration)}`),
    ...(item.runsCode && factsOfWork(view, item)),
    ...(!item.runsCode && { Cause: cause && rowOf(view, cause), ...item.places }),
    'Heap after': item.get('heap') > 0 && mebibytes(item.get('heap')),
  };
  showFacts(item.lane, item.name, facts);
}

/**
 * @param {View} view
 * @param {import('./subject').Group} group
 * @param {Item} first
 */
function showGroup(view, { name, noun, finding }, first) {
  const { start, end, message } = finding;
  const hole = view.recording.holes.find((hole) => hole.end > start && hole.start < end);
  showFacts('group', name, {
    What: noun,
    When: `${moment(start)}, for ${duration(end - start)}`,
    'Begins with': rowOf(view, first),
    Hole: hole && rowOf(view, hole),
    Finding: message,
  });
}

/**
 * @param {string} look
 * @param {string} name
 * @param {Record<string, Child>} facts
 */
function showFacts(look, name, facts) {
  const entries = Object.entries(facts).filter(([, value]) => value);
  fill(byId('details'), [
    element(`h3.${look}`, element('span.swatch'), element('bdi', name)),
    element('dl', ...entries.flatMap(([key, value]) => [element('dt', key), element('dd', value)])),
  ]);
}

/**
 * @param {View} view
 * @param {Item} point
 * @param {string} name
 * @param {number} limit
 * @returns {HTMLElement}
 */
function boxOf(view, point, name, limit) {
  const { lane, entries, leftovers, total, unlisted } = queueAt(view.recording, point, name, limit);
  const rows = entries.map(({ item, count, isNew, isSure }) => {
    const tag = isSure ? isNew && 'new' : 'maybe';
    return rowOf(view, item, tag && element('span.tag', tag), { name: item.nameOfSteps(count) });
  });
  const box = element(
    `div.queue.${lane}`,
    element('h4', name, element('span.time', number(total))),
    ...rows,
    ...leftovers.map((work) =>
      element('div.row', ...partsOfRow(work.name, work.place), element('span.tag', 'never ran')),
    ),
    moreButton(unlisted, (extra) => box.replaceWith(boxOf(view, point, name, limit + extra))),
  );
  box.id = `queue-${name.toLowerCase()}`;
  return box;
}

/**
 * @param {View} view
 * @param {Item} selected
 */
function showQueues(view, selected) {
  const { recording } = view;
  if (!recording.hasTasks) {
    const advice = 'To see each task, its cause and what waits, record with detail “tasks”.';
    fill(byId('queues'), [element('h2', 'Queues'), hint(advice)]);
    return;
  }
  const item =
    (selected.isPoint && recording.ancestorsOf(selected).findLast((s) => s.runsCode)) || selected;
  const subject = item.runsCode ? (item.lane === 'callback' ? 'callback' : 'task') : 'drain';
  const title = item.runsCode
    ? `Waiting when this ${subject} ends`
    : `Waiting when this ${item.isDrain ? subject : item.lane} begins`;
  const boxes = QUEUE_NAMES.map((name) => boxOf(view, item, name, QUEUE_LISTED));
  const leftOut = [
    'work that was cancelled',
    recording.holes.some(({ order }) => order >= item.order) && 'work that ran in the hole',
    recording.thread.isSlice && 'work that ran outside this slice',
    'and ticks or microtasks that never ran',
  ];
  const caveat = hint(`Left out: ${leftOut.filter(Boolean).join(', ')}.`);
  fill(byId('queues'), [element('h2', title), element('div.queues', ...boxes), caveat]);
}

/** @param {View} view */
function showSelection(view) {
  showRun(view);
  if (view.selected) {
    if (view.group) showGroup(view, view.group, view.selected);
    else showDetails(view, view.selected);
    showQueues(view, view.selected);
  } else {
    const advice = 'Click anything in the timeline, or press → to step through the run.';
    fill(byId('details'), [element('h2', 'Selection'), hint(advice)]);
    fill(byId('queues'), []);
  }
}

module.exports = { showFindings, showLongest, showSelection };
