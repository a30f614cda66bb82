'use strict';
// Works out what was waiting at some point of the run, from the causes of what ran later.

const { data } = require('./dom');
const Item = require('./item');

/**
 * @typedef {import('./recording')} Recording
 * @typedef {{ item: Item, count: number, isNew: boolean, isSure: boolean }} Entry
 * @typedef {import('./data').Leftover} Leftover
 * @typedef {{ lane: string, entries: Entry[], leftovers: Leftover[], total: number, unlisted: number, limit: number }} Queue
 * `total` counts the steps that surely wait, and `unlisted` those that `limit` keeps out of the lists.
 * @typedef {{ order: number, time: number, lastId: number, firstNewId: number }} Point
 */

/** @type {Record<string, { lane: string, kinds?: string[] }>} */
const QUEUES = {
  Ticks: { lane: 'tick' },
  Microtasks: { lane: 'microtask' },
  Immediates: { lane: 'callback', kinds: ['immediate'] },
  Timers: { lane: 'callback', kinds: ['timeout', 'interval'] },
};

/**
 * The end of a callback or task, and the start of anything else.
 * @param {Recording} recording
 * @param {Item} item
 * @returns {Point}
 */
function pointOf(recording, item) {
  const order = item.runsCode ? item.lastOrder : item.order;
  const last = recording.neighbour(recording.codeTables, order + 1, -1);
  const time = (item.runsCode ? item.end : item.start) + recording.thread.unit / 2;
  const next = last ? undefined : recording.neighbour(recording.codeTables, order, 1);
  return {
    order,
    time,
    lastId: last ? last.get('id') + last.count - 1 : (next?.get('id') ?? 1) - 1,
    firstNewId: item.runsCode ? item.get('id') : Number.POSITIVE_INFINITY,
  };
}

/**
 * How many of a row's steps had been queued by then, or `undefined` if the trace cannot tell.
 * @param {Item} item
 * @param {Point} point
 */
function queuedBy(item, { time, lastId }) {
  const { count } = item;
  const { time: queuedAt, cause } = item.firstQueued;
  if (queuedAt !== undefined && queuedAt > time) return 0;
  // Within one unit of the clock, order cannot be told from time.
  const isEarlier = queuedAt !== undefined && queuedAt < time - item.table.thread.unit;
  if (cause === 0) return isEarlier ? 1 : undefined;
  if (cause > lastId) return 0;
  return item.get('isChain') ? Math.min(count, lastId - cause + 1) : count;
}

/**
 * @param {Queue} queue
 * @param {Item} item
 * @param {number | undefined} count
 * @param {Point} point
 */
function add(queue, item, count, point) {
  queue.total += count ?? 0;
  if (queue.entries.length === queue.limit) {
    queue.unlisted += count ?? item.count;
    return;
  }
  const isNew = item.firstQueued.cause >= point.firstNewId;
  queue.entries.push({ item, count: count ?? item.count, isNew, isSure: count !== undefined });
}

/**
 * These queues are first in, first out: whatever ran before a task that was waiting was waiting
 * too, and nothing was that ran after one that was not.
 * @param {Recording} recording
 * @param {Queue} queue
 * @param {Point} point
 * @param {Item} selected
 */
function fillWithTasks(recording, queue, point, selected) {
  const tables = recording.lanes(queue.lane);
  const turnEnd = recording.neighbour(recording.lanes('callback', 'phase'), point.order, 1)?.order;
  /** @type {Item[]} */
  let unsure = [];
  let task = recording.neighbour(tables, point.order, 1);
  // A drain that begins has at least its first task waiting.
  const isOwnDrain = selected.lane === `${queue.lane}s`;
  while (task) {
    const isFirst = isOwnDrain && task.order <= selected.lastOrder && queue.total === 0;
    const count = isFirst ? queuedBy(task, point) || 1 : queuedBy(task, point);
    if (count === 0 || (count === undefined && turnEnd !== undefined && task.order > turnEnd))
      break;
    if (count === undefined) {
      unsure.push(task);
    } else {
      for (const earlier of unsure) add(queue, earlier, earlier.count, point);
      unsure = [];
      add(queue, task, count, point);
      if (count < task.count) break;
    }
    task =
      tables.length === 1 && task.row + 1 < task.table.rows
        ? new Item(task.table, task.row + 1)
        : recording.neighbour(tables, task.order, 1);
  }
  for (const later of unsure) add(queue, later, undefined, point);
}

/**
 * @param {Recording} recording
 * @param {Queue} queue
 * @param {Point} point
 * @param {string[]} kinds
 */
function fillWithCallbacks(recording, queue, point, kinds) {
  const [table] = recording.lanes('callback');
  const [kind, id, cause, firstWait] = ['kind', 'id', 'cause', 'firstWait'].map((name) =>
    table.column(name),
  );
  const isWanted = data.kinds.map((name) => kinds.includes(name));
  for (let row = table.rowsUpTo('order', point.order); row < table.rows; row++) {
    const isLater = firstWait[row] === 0 && cause[row] > 0 && id[row] - cause[row] >= point.lastId;
    if (!isWanted[kind[row]] || isLater) continue;
    const callback = new Item(table, row);
    if (queuedBy(callback, point)) add(queue, callback, 1, point);
  }
  const leftovers = recording.thread.leftovers.filter(
    (work) =>
      kinds.includes(work.kind) && work.cause <= point.lastId && work.queuedAt <= point.time,
  );
  queue.leftovers = leftovers.slice(0, queue.limit);
  queue.total += leftovers.length;
  queue.unlisted += leftovers.length - queue.leftovers.length;
}

/**
 * @param {Recording} recording
 * @param {Item} item
 * @param {string} name
 * @param {number} limit
 */
function queueAt(recording, item, name, limit) {
  const point = pointOf(recording, item);
  const { lane, kinds } = QUEUES[name];
  /** @type {Queue} */
  const queue = { lane, entries: [], leftovers: [], total: 0, unlisted: 0, limit };
  if (kinds) fillWithCallbacks(recording, queue, point, kinds);
  else fillWithTasks(recording, queue, point, item);
  return queue;
}

module.exports = { QUEUE_NAMES: Object.keys(QUEUES), queueAt };
