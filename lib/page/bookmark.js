'use strict';
// Keeps the thread, the selection and the zoom in the address, so that a reload comes back to them.

const { data } = require('./dom');

/** @typedef {import('./view')} View */

// Browsers refuse to change the address more than 200 times in 10 seconds.
const PAUSE_MS = 100;

/** @type {View | undefined} */
let unsaved;
let isPausing = false;

/**
 * Tells a thread from those of another export to the same file.
 * @param {import('./data').Thread} thread
 */
const keyOf = ({ pid, threadId, start, end }) =>
  [pid, threadId, start.toFixed(3), end.toFixed(3)].join('-');

/** @param {View} view */
function save(view) {
  unsaved = isPausing ? view : undefined;
  if (isPausing) return;
  const { recording, selected, group, from, to } = view;
  const fields = new URLSearchParams({
    thread: keyOf(recording.thread),
    from: from.toFixed(4),
    to: to.toFixed(4),
  });
  if (group) fields.set('finding', String(recording.thread.findings.indexOf(group.finding)));
  else if (selected) fields.set('event', String(selected.order));
  history.replaceState(null, '', `#${fields}`);
  isPausing = true;
  setTimeout(() => {
    isPausing = false;
    if (unsaved) save(unsaved);
  }, PAUSE_MS);
}

/** The thread that the address names, and a way to bring its view back. */
function load() {
  const fields = new URLSearchParams(location.hash.slice(1));
  const thread = data.threads.find((thread) => keyOf(thread) === fields.get('thread'));
  const [from, to, event, finding] = ['from', 'to', 'event', 'finding'].map((name) =>
    Number(fields.get(name) ?? Number.NaN),
  );
  /** @param {View} view */
  function restore(view) {
    const { recording } = view;
    const item = recording.neighbour(recording.tables, event - 1, 1);
    if (thread?.findings[finding]) view.selectFinding(thread.findings[finding]);
    else view.select(item?.order === event ? item : undefined);
    if (Number.isFinite(to - from)) view.show(from, to);
  }
  return thread && { thread, restore };
}

module.exports = { load, save };
