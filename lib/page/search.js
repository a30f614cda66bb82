'use strict';
// A search over every thread.

const Matches = require('./matches');

/** @typedef {import('./view')} View */

class Search {
  query = '';
  /** @type {View[]} */
  views = [];

  /**
   * @param {View[]} views
   * @param {string} query
   */
  run(views, query) {
    this.query = query;
    this.views = views;
    for (const view of views)
      view.matches = query ? Matches.ofText(view.recording, query) : new Matches();
  }

  /**
   * Begins at the thread's first match unless one is selected, and goes round the threads.
   * @param {View} shown
   * @param {1 | -1} direction
   */
  next(shown, direction) {
    const { matches, selected } = shown;
    const edge = direction > 0 ? 0 : Number.POSITIVE_INFINITY;
    const [near] = matches.from(
      selected && matches.has(selected) ? selected.order : edge,
      direction,
      1,
    );
    if (near) return shown.visit(near);

    const views = direction > 0 ? this.views : this.views.toReversed();
    const after = views.indexOf(shown) + 1;
    const round = matches.isJob ? [shown] : [...views.slice(after), ...views.slice(0, after)];
    const withEvents = round.find((view) => view.matches.events > 0);
    if (withEvents) return withEvents.visit(withEvents.matches.from(edge, direction, 1)[0]);
    const withFindings = round.find((view) => view.matches.findings.length > 0);
    withFindings?.visitFinding(withFindings.matches.findings[0]);
  }
}

module.exports = Search;
