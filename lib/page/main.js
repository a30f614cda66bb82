'use strict';
// Opens a thread, and ties the keys and controls to its view.

const { byId, data, element, fill } = require('./dom');
const { attachOverview, drawOverview } = require('./overview');
const { showFindings, showLongest, showMatches, showSelection } = require('./panels');
const Recording = require('./recording');
const Matches = require('./matches');
const Timeline = require('./timeline');
const View = require('./view');
const { duration, moment, plural } = require('./words');

/** @typedef {import('./data').Thread} Thread */

/** @type {Record<string, (view: View) => void>} */
const ACTIONS = {
  previous: (view) => view.step(-1),
  next: (view) => view.step(1),
  cause: (view) => view.visit(view.cause),
  follow: (view) => view.follow(),
  zoomIn: (view) => view.zoom(1 / 2),
  zoomOut: (view) => view.zoom(2),
  left: (view) => view.pan(-view.span / 5),
  right: (view) => view.pan(view.span / 5),
  fit: (view) => view.selected && view.frame(view.selected),
  whole: (view) => view.show(view.earliest, view.latest),
  search: () => search.select(),
  clear: (view) => view.select(undefined),
};

/** @type {Record<string, string[]>} */
const KEYS = {
  previous: ['arrowleft', 'arrowup', 'k'],
  next: ['arrowright', 'arrowdown', 'j'],
  cause: ['c'],
  follow: ['r'],
  zoomIn: ['w', '+', '='],
  zoomOut: ['s', '-'],
  left: ['a'],
  right: ['d'],
  fit: ['f'],
  whole: ['0'],
  search: ['/'],
  clear: ['escape'],
};

const search = /** @type {HTMLInputElement} */ (byId('search'));
const skip = /** @type {HTMLInputElement} */ (byId('internal'));
const picker = /** @type {HTMLSelectElement} */ (byId('threads'));

/** @param {Thread} thread */
const nameOf = ({ pid, threadId }) => `pid ${pid}${threadId > 0 ? `, worker ${threadId}` : ''}`;

/** @param {Thread} thread */
function showHeader(thread) {
  const { script, start, end, since, dropped, damage } = thread;
  document.title = `${script} · looptrace`;
  byId('title').textContent = script;
  byId('facts').textContent = [
    `${thread.isSlice ? 'a slice of ' : ''}${duration(end - start)}`,
    plural(thread.iterations, 'iteration'),
    `detail: ${thread.detail}`,
    picker.hidden && nameOf(thread),
    thread.node && `Node ${thread.node}`,
  ]
    .filter(Boolean)
    .join(' · ');
  const notices = [
    since > 0 &&
      `This page shows only part of the trace: the last ${duration(end - since)} of ` +
        `${duration(end - start)}. The overview and the findings cover all of it. ` +
        'For another part, export again with --from and --to, --iteration or --mark.',
    dropped > 0 && `The ring was full, and dropped ${plural(dropped, 'earlier event')}.`,
    damage && `The file is damaged: ${damage}.`,
  ];
  fill(
    byId('notices'),
    notices.map((text) => (text ? element('p.notice', text) : false)),
  );
}

/** @param {View} view */
function listen(view) {
  document.onkeydown = (key) => {
    if (key.ctrlKey || key.metaKey || key.altKey || key.target === picker) return;
    if (key.target === search) {
      if (key.key === 'Enter') view.nextMatch(key.shiftKey ? -1 : 1);
      if (key.key !== 'Escape') return;
      // The browser would empty the box; the matches stay marked while the reader steps.
      key.preventDefault();
      search.blur();
      return;
    }
    const action = Object.keys(KEYS).find((name) => KEYS[name].includes(key.key.toLowerCase()));
    if (action === undefined) return;
    key.preventDefault();
    ACTIONS[action](view);
  };
  for (const button of document.querySelectorAll('button')) {
    const { action } = button.dataset;
    if (action) button.onclick = () => ACTIONS[action](view);
  }
  search.oninput = () => {
    view.matches = new Matches(view.recording, search.value);
    showMatches(view);
    byId('places').scrollTop = 0;
    view.onMove();
  };
  skip.onchange = () => {
    view.skipsInternal = skip.checked;
    showSelection(view);
  };
}

/** @param {Thread} thread */
async function open(thread) {
  const recording = await Recording.open(thread);
  if (thread !== data.threads[picker.selectedIndex]) return;
  const view = new View(recording);
  const timeline = new Timeline(view);
  function draw() {
    timeline.draw();
    drawOverview(view);
  }
  let frame = 0;
  view.onMove = () => {
    const step = view.span / 100;
    byId('range').textContent = `${duration(view.span)} from ${moment(view.from, step)}`;
    cancelAnimationFrame(frame);
    frame = requestAnimationFrame(draw);
  };
  view.onSelect = () => showSelection(view);
  view.matches = new Matches(recording, search.value);
  view.skipsInternal = skip.checked;
  skip.disabled = !recording.hasTasks;
  window.onresize = colorScheme.onchange = view.onMove;

  showHeader(thread);
  showFindings(view);
  showLongest(view);
  attachOverview(view);
  listen(view);
  const [finding] = thread.findings.filter(({ end }) => end >= thread.since);
  const suspect = finding && recording.spanFitting(finding.start, finding.end);
  view.select(suspect ?? recording.neighbour(recording.stepTables, 0, 1));
  cancelAnimationFrame(frame);
  draw();
  performance.mark('drawn');
  document.body.dataset.ready = String(picker.selectedIndex);
}

/** @param {Error} error */
const apologize = (error) =>
  fill(byId('notices'), [element('p.notice', `This trace cannot be shown: ${error.message}`)]);

const colorScheme = matchMedia('(prefers-color-scheme: dark)');
for (const thread of data.threads) {
  const { length } = thread.findings;
  const label = `${thread.script}, ${nameOf(thread)}${length ? ` (${plural(length, 'finding')})` : ''}`;
  picker.append(element('option', label));
}
picker.hidden = data.threads.length === 1;
// The first thread with something wrong in it is the likeliest reason for the page.
picker.selectedIndex = Math.max(
  data.threads.findIndex(({ findings }) => findings.length > 0),
  0,
);
const openPicked = () => open(data.threads[picker.selectedIndex]).catch(apologize);
picker.onchange = openPicked;
openPicked();
