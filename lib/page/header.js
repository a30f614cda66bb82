'use strict';
// Says which thread is shown, and what is missing from it.

const { byId, data, element, fill } = require('./dom');
const { duration, moment, plural } = require('./words');

/** @param {import('./recording')} recording */
function showHeader({ thread, holes }) {
  const { script, start, end, since, dropped, damage } = thread;
  document.title = `${script} · looptrace`;
  byId('title').textContent = script;
  byId('facts').textContent = [
    `${thread.isSlice ? 'a slice of ' : ''}${duration(end - start)}`,
    plural(thread.iterations, 'iteration'),
    `detail: ${thread.detail}`,
    data.threads.length === 1 && thread.origin,
    thread.node && `Node ${thread.node}`,
  ]
    .filter(Boolean)
    .join(' · ');
  const earlier = holes.reduce((left, { count }) => left - count, dropped);
  const notices = [
    since > 0 &&
      `This page shows only part of the trace: the last ${duration(end - since)} of ` +
        `${duration(end - start)}. The overview and the findings cover all of it. ` +
        'For another part, export again with --from and --to, --iteration or --mark.',
    earlier > 0 && `The ring was full, and dropped ${plural(earlier, 'earlier event')}.`,
    ...holes.map(
      ({ count, start, end }) =>
        `There is a hole from ${moment(start, 0.1)} to ${moment(end, 0.1)}: ` +
        `the ring overwrote ${plural(count, 'event')}.`,
    ),
    damage && `The file is damaged: ${damage}.`,
  ];
  fill(
    byId('notices'),
    notices.map((text) => (text ? element('p.notice', text) : false)),
  );
}

module.exports = { showHeader };
