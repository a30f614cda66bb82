'use strict';
// The lists under the timeline: findings, matches, the order of the run, and the selection.

const { byId, element, fill } = require('./dom');
const { queuesAt } = require('./queues');
const { duration, moment, number, plural } = require('./words');

/**
 * @typedef {import('./view')} View
 * @typedef {import('./item')} Item
 * @typedef {import('./dom').Child} Child
 */

const MATCHES_LISTED = 100;
const FINDINGS_LISTED = 200;
const RUN_REACH = 60;

/** @type {Record<string, string>} */
const FLAG_NOTES = {
  THREW: 'it threw',
  OPEN: 'still running when the trace ends',
  PARTIAL: 'began before the recording did',
  END_LOST: 'its end was overwritten',
  INTERNAL: 'Node’s own work, or a dependency’s',
  CONSOLE: 'a console line',
};

/** @param {string} text */
const hint = (text) => element('p.hint', text);

/**
 * @param {string} name
 * @param {string} place
 */
const partsOfRow = (name, place) => [
  element('span.swatch'),
  element('span.name', name),
  element('span.place', place),
];

/**
 * A line that stands for an event and leads to it.
 * @param {View} view
 * @param {Item} item
 * @param {Child} [remark]
 * @param {string} [name]
 */
function rowOf(view, item, remark, name = item.name) {
  const row = element(
    `button.row.${item.lane}${item.has('INTERNAL') ? '.internal' : ''}`,
    ...partsOfRow(name, item.place),
    typeof remark === 'string' ? element('span.time', remark) : remark,
  );
  row.title = `${name}  ${item.place}`;
  row.onclick = () => view.visit(item);
  if (item.is(view.selected)) row.setAttribute('aria-current', 'true');
  return row;
}

/** @param {View} view */
function showFindings(view) {
  const { recording } = view;
  const { findings, since, how, foot } = recording.thread;
  const links = findings.slice(0, FINDINGS_LISTED).map((finding) => {
    const title = element('b', `${finding.kind} at ${moment(finding.start, 1)}`);
    const link = element('a.finding', title, finding.message);
    if (finding.end < since)
      return fill(link, [title, `${finding.message} (before this page’s part)`]);
    link.setAttribute('href', '#');
    link.onclick = (click) => {
      click.preventDefault();
      const span = recording.spanFitting(finding.start, finding.end);
      view.select(span);
      view.frame(finding.end > finding.start || !span ? finding : recording.turnOf(span));
    };
    return link;
  });
  const isAbrupt = how === 'killed' || how === 'error' || how === 'unknown';
  fill(byId('ending'), [
    element('h2', 'Ending'),
    element(isAbrupt ? 'p.abrupt' : 'p', foot[0]),
    ...foot.slice(1).map((line) => element('p', line)),
  ]);
  fill(byId('findings'), [
    element('h2', findings.length > 0 ? plural(findings.length, 'finding') : 'Findings'),
    ...links,
    findings.length === 0 && hint(isAbrupt ? 'None in what ran.' : 'Nothing looks wrong.'),
    findings.length > links.length && hint('looptrace summary --json lists the rest.'),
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
      const row = rowOf(view, item, duration(item.duration));
      const place = row.querySelector('.place');
      if (place && !item.place) place.textContent = `at ${moment(item.start, 1)}`;
      row.removeAttribute('aria-current');
      return row;
    });
  fill(byId('longest'), [rows.length > 0 && element('h2', 'Longest'), ...rows]);
}

/** @param {View} view */
function showMatches(view) {
  const { matches, selected } = view;
  let items = matches.from(0, 1, MATCHES_LISTED);
  // Past the first page of matches, the list follows the selection.
  if (selected && matches.has(selected) && !items.some((item) => item.is(selected)))
    items = matches.from(selected.order - 1, 1, MATCHES_LISTED);
  const count = `${number(matches.total)} match${matches.total === 1 ? '' : 'es'}`;
  fill(byId('matches'), [
    matches.isAsked && element('h2', matches.isJob ? 'This request or job' : count),
    ...items.map((item) => rowOf(view, item, moment(item.start, 0.1))),
    matches.total > items.length && hint('Enter in the search box goes through them all.'),
  ]);
  const current = /** @type {HTMLElement | null} */ (
    byId('matches').querySelector('[aria-current]')
  );
  const panel = byId('places');
  if (current === null) return;
  const lowest = current.offsetTop + current.offsetHeight - panel.clientHeight;
  panel.scrollTop = Math.min(Math.max(panel.scrollTop, lowest), current.offsetTop);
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
  /** @param {'cause' | 'subscriber' | 'settler'} column */
  function linkTo(column) {
    const step = recording.stepWithId(item.link(column));
    return step ? rowOf(view, step) : item.link(column) > 0 && 'a step that is not in this page';
  }
  const { queuedAt, kind } = item;
  const isTimer = kind === 'timeout' || kind === 'interval';
  const wait = queuedAt === undefined ? undefined : item.start - queuedAt;
  const late = isTimer && wait !== undefined ? wait - item.get('delay') : 0;
  const rival = recording.stepWithId(recording.thread.races[item.get('id')] ?? 0);
  const hasTwoParents = item.link('subscriber') !== item.link('settler');
  const verb = item.has('INHERITED')
    ? 'Follows from'
    : kind === 'await'
      ? 'Awaited at'
      : 'Queued at';
  return {
    Cause: linkTo('cause') || (recording.hasTasks && kind !== 'script' && 'not known'),
    Subscriber: hasTwoParents && linkTo('subscriber'),
    'Settled by': hasTwoParents && linkTo('settler'),
    'Races with': rival && rowOf(view, rival),
    [verb]: item.site?.place,
    'Defined at': item.fn?.place,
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
  const parent = ancestors.at(-1);
  const iteration = phase && phase.name !== 'main' && `iteration ${number(phase.get('iteration'))}`;
  const drain = ancestors.findLast(({ isDrain }) => isDrain);
  const what = item.runsCode ? item.noun : item.isDrain ? 'drain' : item.lane;
  const notes = Object.keys(FLAG_NOTES).filter((flag) => item.has(flag));
  /** @type {Record<string, Child>} */
  const facts = {
    What: [what, ...notes.map((flag) => FLAG_NOTES[flag])].join('; '),
    Where: phase ? [iteration, phase.name, drain?.lane].filter(Boolean).join(' › ') : item.place,
    When: moment(item.start) + (item.lane === 'mark' ? '' : `, for ${duration(item.duration)}`),
    ...(item.runsCode && factsOfWork(view, item)),
    ...(item.lane === 'mark' && {
      'Made by': parent?.runsCode && rowOf(view, parent),
      'Made at': item.site?.place,
    }),
  };
  const entries = Object.entries(facts).filter(([, value]) => value);
  fill(byId('details'), [
    element(`h3.${item.lane}`, element('span.swatch'), element('bdi', item.name)),
    element('dl', ...entries.flatMap(([key, value]) => [element('dt', key), element('dd', value)])),
  ]);
}

/**
 * @param {View} view
 * @param {import('./queues').Queue} queue
 */
function boxOf(view, { name, lane, entries, leftovers, total, listed }) {
  const rows = entries.map(({ item, count, isNew, isSure }) => {
    const tag = isSure ? isNew && 'new' : 'maybe';
    const label = (item.fn?.name || item.noun) + (count > 1 ? ` × ${number(count)}` : '');
    return rowOf(view, item, tag && element('span.tag', tag), label);
  });
  const box = element(
    `div.queue.${lane}`,
    element('h4', name, element('span.time', number(total))),
    ...rows,
    ...leftovers.map((work) =>
      element('div.row', ...partsOfRow(work.name, work.place), element('span.tag', 'never ran')),
    ),
    total > listed && hint(`and ${number(total - listed)} more`),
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
  const isPoint = selected.lane === 'mark' || selected.lane === 'gc';
  const item = (isPoint && recording.ancestorsOf(selected).findLast((s) => s.runsCode)) || selected;
  const subject = item.runsCode ? (item.lane === 'callback' ? 'callback' : 'task') : 'drain';
  const title = item.runsCode
    ? `Waiting when this ${subject} ends`
    : `Waiting when this ${item.isDrain ? subject : item.lane} begins`;
  const boxes = queuesAt(recording, item).map((queue) => boxOf(view, queue));
  const caveat = hint('Left out: work that was cancelled, and ticks or microtasks that never ran.');
  fill(byId('queues'), [element('h2', title), element('div.queues', ...boxes), caveat]);
}

/** @param {View} view */
function showSelection(view) {
  showMatches(view);
  showRun(view);
  if (view.selected) {
    showDetails(view, view.selected);
    showQueues(view, view.selected);
  } else {
    const advice = 'Click anything in the timeline, or press → to step through the run.';
    fill(byId('details'), [element('h2', 'Selection'), hint(advice)]);
    fill(byId('queues'), []);
  }
}

module.exports = { showFindings, showLongest, showMatches, showSelection };
