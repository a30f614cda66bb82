'use strict';
// Reads what addon/schedule/log.c and the preload wrote for each thread of a run.

const fs = require('node:fs');
const path = require('node:path');
const { DELAYS } = require('./decisions');

const NS_PER_MS = 1e6;

/** @param {string} file */
function readThread(file) {
  /** @type {import('./types').Thread} */
  const thread = {
    name: path.basename(file, '.log'),
    pid: 0,
    threadId: 0,
    origin: 0,
    items: [],
    happenings: [],
    delays: [],
    notes: [],
  };
  /** @type {import('./types').Site[]} */
  const sites = [];
  /** @param {string} number */
  const itemAt = (number) => thread.items[Number(number) - 1];
  /** @param {string} ns */
  const msOf = (ns) => Number(ns) / NS_PER_MS;

  // The last line is empty, or was cut short.
  for (const line of fs.readFileSync(file, 'utf8').split('\n').slice(0, -1)) {
    const [type, a, b, c, d, e, f] = line.split('\t');
    if (type === 'item') {
      thread.items.push({
        what: a,
        site: sites[Number(b) - 1],
        nth: Number(c),
        thread,
        cause: itemAt(d),
        made: msOf(e),
        duration: Number(f),
        isPooled: false,
      });
    } else if (type === 'start' || type === 'run') {
      itemAt(a).isPooled ||= type === 'start';
      thread.happenings.push({ item: itemAt(a), stage: type, time: msOf(b), realTime: msOf(c) });
    } else if (type === 'delay') {
      thread.delays.push({ item: itemAt(a), kind: DELAYS[Number(b)], ms: msOf(c), time: msOf(d) });
    } else if (type === 'site') {
      sites.push({ ...JSON.parse(b), text: a, isSearched: c === '1' });
    } else if (type === 'note') {
      thread.notes.push({ note: a, value: Number(b) });
    } else {
      Object.assign(thread, JSON.parse(a));
    }
  }
  return thread;
}

/** @param {string} folder */
const readThreads = (folder) =>
  fs
    .readdirSync(folder)
    .filter((name) => name.endsWith('.log'))
    .map((name) => readThread(path.join(folder, name)))
    .sort((a, b) => (a.name < b.name ? -1 : 1));

/**
 * The values of all notes with this name.
 * @param {import('./types').Thread[]} threads
 * @param {'limit' | 'expired' | 'dropped' | 'skipped' | 'stuck' | 'full' | 'end'} name
 */
const noted = (threads, name) =>
  threads.flatMap(({ notes }) =>
    notes.filter(({ note }) => note === name).map(({ value }) => value),
  );

module.exports = { noted, readThreads };
