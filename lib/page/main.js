'use strict';
// Opens a thread, and ties the keys and controls to its view.

const bookmark = require('./bookmark');
const { byId, data, element, fill, focusTimeline } = require('./dom');
const { showHeader } = require('./header');
const { attachOverview, drawOverview } = require('./overview');
const { showFindings, showLongest, showSelection } = require('./panels');
const Recording = require('./recording');
const { showResults } = require('./results');
const Search = require('./search');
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
  fit: (view) => view.frameSelection(),
  whole: (view) => view.show(view.earliest, view.latest),
  search: () => box.select(),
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

const box = /** @type {HTMLInputElement} */ (byId('search'));
const skip = /** @type {HTMLInputElement} */ (byId('internal'));
const picker = /** @type {HTMLSelectElement} */ (byId('threads'));
const causeButton = /** @type {HTMLButtonElement} */ (byId('cause'));
const colorScheme = matchMedia('(prefers-color-scheme: dark)');

const search = new Search();
const saved = bookmark.load();
/** @type {Map<Thread, Promise<View>>} */
const views = new Map();
/** @type {View} */
let shown;
/** @type {Timeline} */
let timeline;
let searching = Promise.resolve();
let frame = 0;

/** @param {View} view */
function listen(view) {
  document.onkeydown = (key) => {
    if (key.ctrlKey || key.metaKey || key.altKey || key.target === picker) return;
    if (key.target === box) {
      // The first search may still be unpacking the other threads.
      if (key.key === 'Enter') searching.then(() => search.next(shown, key.shiftKey ? -1 : 1));
      if (key.key !== 'Escape') return;
      // The browser would empty the box; the matches stay marked while the reader steps.
      key.preventDefault();
      focusTimeline();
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
  box.oninput = () => {
    searching = runSearch().catch(apologize);
  };
  skip.onchange = () => {
    view.skipsInternal = skip.checked;
    showSelection(view);
  };
}

async function runSearch() {
  byId('matches').ariaBusy = 'true';
  const all = await Promise.all(data.threads.map(viewOf));
  byId('matches').ariaBusy = null;
  search.run(all, box.value.trim());
  showResults(shown, search.views, search.query);
  byId('places').scrollTop = byId('matches').scrollTop = 0;
  shown.onMove();
}

function draw() {
  cancelAnimationFrame(frame);
  timeline.draw();
  drawOverview(shown);
}

function onMove() {
  const { span, from } = shown;
  byId('range').textContent = `${duration(span)} from ${moment(from, span / 100)}`;
  bookmark.save(shown);
  cancelAnimationFrame(frame);
  frame = requestAnimationFrame(draw);
}

/** @param {View} view */
function switchTo(view) {
  const { thread, hasTasks } = view.recording;
  shown = view;
  timeline = new Timeline(view);
  picker.selectedIndex = data.threads.indexOf(thread);
  view.skipsInternal = skip.checked;
  skip.disabled = !hasTasks;
  showHeader(view.recording);
  showFindings(view);
  showLongest(view);
  attachOverview(view);
  listen(view);
  document.body.dataset.ready = String(picker.selectedIndex);
}

/**
 * A choice in another thread's matches brings that thread up.
 * @param {View} view
 */
function present(view) {
  if (view !== shown) switchTo(view);
  showResults(view, search.views, search.query);
  showSelection(view);
  causeButton.disabled = view.cause === undefined;
  onMove();
}

/** @param {Thread} thread */
async function makeView(thread) {
  const recording = await Recording.open(thread);
  const view = new View(recording);
  const finding = thread.findings.find(({ end }) => end >= thread.since);
  if (finding) view.selectFinding(finding);
  if (!view.selected) view.select(recording.neighbour(recording.stepTables, 0, 1));
  if (thread === saved?.thread) saved.restore(view);
  view.onSelect = () => present(view);
  view.onMove = onMove;
  return view;
}

/** @param {Thread} thread */
function viewOf(thread) {
  const view = views.get(thread) ?? makeView(thread);
  views.set(thread, view);
  return view;
}

async function openPicked() {
  const thread = data.threads[picker.selectedIndex];
  const view = await viewOf(thread);
  if (thread !== data.threads[picker.selectedIndex]) return;
  present(view);
  focusTimeline();
  draw();
  window.onresize = colorScheme.onchange = onMove;
  performance.mark('drawn');
}

/** @param {Error} error */
function apologize(error) {
  fill(byId('notices'), [element('p.notice', `This trace cannot be shown: ${error.message}`)]);
}

for (const thread of data.threads) {
  const { length } = thread.findings;
  picker.append(
    element('option', thread.title + (length ? ` (${plural(length, 'finding')})` : '')),
  );
}
picker.hidden = data.threads.length === 1;
// The first thread with something wrong in it is the likeliest reason for the page.
picker.selectedIndex = data.threads.indexOf(
  saved?.thread ?? data.threads.find(({ findings }) => findings.length > 0) ?? data.threads[0],
);
picker.onchange = () => openPicked().catch(apologize);
openPicked().catch(apologize);
