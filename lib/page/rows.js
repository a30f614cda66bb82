'use strict';
// The lines that the lists are made of.

const { element, focusTimeline } = require('./dom');
const { moment, number } = require('./words');

/**
 * @typedef {import('./view')} View
 * @typedef {import('./item')} Item
 * @typedef {import('./dom').Child} Child
 */

const OPENED_AT_ONCE = 200;

/** @param {string} text */
const hint = (text) => element('p.hint', text);

/**
 * The line number stands apart, so that only the file is ever cut short.
 * @param {string} name
 * @param {string} place
 */
function partsOfRow(name, place) {
  const line = /:\d+$/.exec(place)?.[0] ?? '';
  const file = place.slice(0, place.length - line.length);
  return [
    element('span.swatch'),
    element('bdi.name', name),
    element('span.place', element('span.file', file), element('span.line', line)),
  ];
}

/**
 * @param {HTMLElement} control
 * @param {() => void} choose
 */
function onChoice(control, choose) {
  control.onclick = (click) => {
    click.preventDefault();
    choose();
    focusTimeline();
  };
  return control;
}

/**
 * A line that stands for an event and leads to it.
 * @param {View} view
 * @param {Item} item
 * @param {Child} [remark]
 * @param {{ name?: string, place?: string }} [words]
 */
function rowOf(view, item, remark, { name = item.name, place = item.place } = {}) {
  const row = element(
    `button.row.${item.lane}${item.has('INTERNAL') ? '.internal' : ''}`,
    ...partsOfRow(name, place),
    typeof remark === 'string' ? element('span.time', remark) : remark,
  );
  row.title = `\u2068${name}\u2069  ${place}`;
  if (item.is(view.selected)) row.setAttribute('aria-current', 'true');
  return onChoice(row, () => view.visit(item));
}

/**
 * @param {View} view
 * @param {import('./data').Finding} finding
 */
function findingLinkOf(view, finding) {
  const title = element('b', `${finding.kind} at ${moment(finding.start, 1)}`);
  if (finding.end < view.recording.thread.since)
    return element('a.finding', title, `${finding.message} (before this page’s part)`);
  const link = element('a.finding', title, finding.message);
  link.setAttribute('href', '#');
  return onChoice(link, () => view.visitFinding(finding));
}

/**
 * A button that lists more.
 * @param {number} count how many are not listed
 * @param {(extra: number) => void} open
 */
const moreButton = (count, open) =>
  count > 0 &&
  onChoice(element('button.hint.more', `and ${number(count)} more`), () => open(OPENED_AT_ONCE));

/**
 * The first of a list, and a button for the rest.
 * @template T
 * @param {T[]} list
 * @param {number} limit
 * @param {(entry: T) => HTMLElement} show
 * @returns {HTMLElement}
 */
function folded(list, limit, show) {
  const more = moreButton(list.length - limit, (extra) => {
    if (more) more.replaceWith(folded(list.slice(limit), extra, show));
  });
  return element('div', ...list.slice(0, limit).map(show), more);
}

module.exports = { findingLinkOf, folded, hint, moreButton, partsOfRow, rowOf };
