'use strict';
// Lists what a search found in every thread, or says why it found nothing.

const { byId, element, fill } = require('./dom');
const { findingLinkOf, folded, hint, moreButton, rowOf } = require('./rows');
const { moment, number } = require('./words');

/** @typedef {import('./view')} View */

const LISTED_ALONE = 100;
// Few enough that the next thread's matches are in sight.
const LISTED_AMONG_OTHERS = 4;

/** @param {import('./recording')} recording */
function hasConsoleLines(recording) {
  const [marks] = recording.lanes('mark');
  return marks.column('flags').some((_, row) => marks.has(row, 'CONSOLE'));
}

/**
 * @param {View[]} views
 * @param {string} query
 */
function reasonsForNothing(views, query) {
  const threads = views.map(({ recording }) => recording.thread);
  const where = threads.length > 1 ? `any of the ${number(threads.length)} threads` : 'this thread';
  return [
    `No name, line, mark or finding in ${where} has this text.`,
    /[*^|\\]/.test(query) && 'The text is taken as it is, not as a pattern.',
    threads.some(({ detail }) => detail === 'drains') &&
      'Detail “drains” records no names of functions; “tasks” does.',
    threads.some(({ detail }) => detail === 'tasks') &&
      'Detail “tasks” does not record the line that queued a task; “stacks” does.',
    !views.some(({ recording }) => hasConsoleLines(recording)) &&
      'This page holds no console lines.',
    threads.some(({ isSlice, since }) => isSlice || since > 0) &&
      'This page holds only part of the trace.',
    threads.some(({ dropped }) => dropped > 0) && 'The ring was full, and dropped events.',
    'A function is listed only if it ran as a callback or task, not if one called it.',
  ].map((reason) => reason && hint(reason));
}

/**
 * @param {View} view
 * @param {number} limit
 * @param {boolean} isShown
 * @returns {HTMLElement}
 */
function eventsOf(view, limit, isShown) {
  const { matches, selected } = view;
  let items = matches.from(0, 1, limit);
  // Past the first page of matches, the list follows the selection.
  if (isShown && selected && matches.has(selected) && !items.some((item) => item.is(selected)))
    items = [...matches.from(selected.order, -1, limit - 1).reverse(), selected];
  const rows = items.map((item) => rowOf(view, item, moment(item.start, 0.1)));
  if (!isShown) for (const row of rows) row.removeAttribute('aria-current');
  const list = element(
    'div',
    ...rows,
    moreButton(matches.events - items.length, (extra) =>
      list.replaceWith(eventsOf(view, limit + extra, isShown)),
    ),
  );
  return list;
}

/** @param {HTMLElement} panel */
function revealCurrent(panel) {
  const current = /** @type {HTMLElement | null} */ (panel.querySelector('[aria-current]'));
  if (current === null) return;
  const lowest = current.offsetTop + current.offsetHeight - panel.clientHeight;
  panel.scrollTop = Math.min(Math.max(panel.scrollTop, lowest), current.offsetTop);
}

/**
 * @param {View} shown
 * @param {View[]} views those that were searched
 * @param {string} query
 */
function showResults(shown, views, query) {
  const panel = byId('matches');
  const { isJob } = shown.matches;
  const found = isJob
    ? [shown]
    : views.filter(({ matches }) => matches.total > 0 && !matches.isJob);
  const total = found.reduce((sum, { matches }) => sum + matches.total, 0);
  const count = `${number(total)} match${total === 1 ? '' : 'es'}`;
  const limit = found.length > 1 ? LISTED_AMONG_OTHERS : LISTED_ALONE;
  /** @param {View} view */
  const partsOf = (view) => [
    views.length > 1 && !isJob && element('h4.thread', view.recording.thread.title),
    eventsOf(view, limit, view === shown),
    folded(view.matches.findings, limit, (finding) => findingLinkOf(view, finding)),
    folded(view.matches.lines, limit, hint),
  ];
  const parts = total > 0 || isJob ? found.flatMap(partsOf) : reasonsForNothing(views, query);
  fill(
    panel,
    isJob || query ? [element('h2', isJob ? 'This request or job' : count), ...parts] : [],
  );
  revealCurrent(panel);
}

module.exports = { showResults };
