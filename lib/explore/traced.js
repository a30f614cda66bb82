'use strict';
// Joins a run's log with its traces.

const fs = require('node:fs');
const path = require('node:path');
const { gistOf } = require('../report/words');
const { itemKey } = require('./decisions');

const STEPS_SEARCHED = 10_000;

/**
 * @typedef {import('./types').Happening} Happening
 * @typedef {import('./types').Run} Run
 * @typedef {import('./types').Thread} Thread
 */

/** @param {Pick<Run, 'threads' | 'traces'>} run */
function* imagesOf({ threads, traces }) {
  const { imageOf, loadTrace } = require('../trace/trace');
  const names = fs.existsSync(traces) ? fs.readdirSync(traces).sort() : [];
  for (const name of names.filter((each) => each.endsWith('.looptrace'))) {
    const image = imageOf(loadTrace(path.join(traces, name)));
    const { pid, threadId } = image.info;
    const thread = threads.find((each) => each.pid === pid && each.threadId === threadId);
    if (thread) yield { thread, image };
  }
}

/**
 * The id of the callback for each of a thread's happenings, by the real times of both.
 * @param {Thread} thread
 * @param {import('../trace/image').TraceImage} image
 */
function callbackIds({ happenings }, image) {
  /** @type {Map<Happening, number>} */
  const ids = new Map();
  const runs = happenings.filter(({ stage }) => stage === 'run');
  let next = 0;
  for (let chunk = image.facts.firstChunk; chunk < image.facts.chunks; chunk++) {
    for (const { id, start, end } of image.rowsOf(image.cellsOfChunk(chunk, ['callback']))) {
      // An event may run no JavaScript at all.
      for (; runs[next]?.realTime <= end; next++)
        if (start <= (runs[next + 1]?.realTime ?? end)) ids.set(runs[next], id);
    }
  }
  return ids;
}

/**
 * The threads of a traced run in which the program did something.
 * @param {Run} run
 */
function tracedThreads(run) {
  const { stepsOf } = require('../trace/steps');
  const busy = [...imagesOf(run)].filter(({ thread }) =>
    thread.items.some(({ site }) => site.isSearched),
  );
  return new Map(
    busy.map(({ thread, image }) => {
      const ids = callbackIds(thread, image);
      const callbackOf = (/** @type {Happening} */ each) => stepsOf(image).get(ids.get(each) ?? 0);
      return [thread, { image, callbackOf }];
    }),
  );
}

/**
 * @param {import('../trace/image').TraceImage} image
 * @param {import('../trace/steps').Step | undefined} callback
 */
function nearestUserSite(image, callback) {
  const steps = require('../trace/steps').stepsOf(image);
  let step = callback;
  // A reaction belongs to whoever asked for it, and not to whoever settled its promise.
  for (let left = STEPS_SEARCHED; step && step.site?.origin !== 'user' && left > 0; left--)
    step = steps.get(step.subscriber || step.cause);
  return step?.site?.origin === 'user' ? step.site : undefined;
}

/**
 * The engine reads only the stack at each call. A trace also follows the user's line through ticks
 * and promises, so it knows better where the stack has none.
 * @param {(Run | undefined)[]} runs
 * @param {string} root
 * @returns {(item: import('./types').Item) => import('./types').Site} for an item of any run
 */
function tracedSites(runs, root) {
  const { lineOf } = require('../report/words');
  const traced = runs.flatMap((run) => (run ? [...tracedThreads(run)] : []));
  return (item) => {
    if (item.site.isDirect) return item.site;
    const key = itemKey(item);
    for (const [{ name, happenings }, { image, callbackOf }] of traced) {
      if (name !== item.thread.name) continue;
      const happening = happenings.find(
        (each) => each.stage === 'run' && itemKey(each.item) === key,
      );
      const site = happening && nearestUserSite(image, callbackOf(happening));
      if (site === undefined) continue;
      return { ...item.site, line: lineOf(site, root), name: site.name.split(' > ').at(-1) ?? '' };
    }
    return item.site;
  };
}

/**
 * @param {import('../trace/image').TraceImage} image
 * @param {ReturnType<typeof import('../trace/labels').completerAmong>} complete
 */
function lastMarkIn(image, complete) {
  try {
    return image.lastMark(complete(image));
  } catch (error) {
    // `expectMarks` says so if this is the first run.
    if (Object(error).isAmbiguous) return undefined;
    throw error;
  }
}

/**
 * The last use of each label that the run has, earliest first.
 * @param {Pick<Run, 'threads' | 'traces'>} run
 * @param {string[]} labels
 * @param {string[]} [lines] that they stood for in the run with no delay
 * @returns {import('./types').Mark[]}
 */
function marksOf(run, labels, lines) {
  const threads = [...imagesOf(run)];
  const { completerAmong } = require('../trace/labels');
  const marks = labels.flatMap((label, index) => {
    const complete = completerAmong(
      threads.values().map(({ image }) => image),
      label,
      lines?.[index],
    );
    return threads.flatMap(({ thread, image }) => {
      const row = lastMarkIn(image, complete);
      return row
        ? { label, line: gistOf(row.text), thread, realTime: row.start, order: row.order }
        : [];
    });
  });
  marks.sort(
    (a, b) => a.thread.origin - b.thread.origin + (a.realTime - b.realTime) || a.order - b.order,
  );
  return marks.filter((mark) => mark === marks.findLast(({ label }) => label === mark.label));
}

/**
 * Throws, with the nearest labels, unless the run has all of these.
 * @param {Run} run
 * @param {string[]} labels
 */
function expectMarks(run, labels) {
  const missing = labels.find((label) => !run.marks?.some((mark) => mark.label === label));
  if (missing === undefined) return;
  const { marksOf: marksIn } = require('../trace/events');
  const images = [...imagesOf(run)].map(({ image }) => image);
  const image = images.findLast((each) => !marksIn(each).next().done) ?? images[0];
  const { completeLabel, findMark } = require('../trace/labels');
  for (const each of images) completeLabel(each, missing);
  if (image) findMark(image, missing);
  throw new Error('nothing was recorded');
}

/**
 * @param {Run | undefined} run
 * @param {string[]} labels
 */
const linesOf = (run, labels) =>
  run && labels.map((label) => run.marks?.find((mark) => mark.label === label)?.line ?? label);

module.exports = { expectMarks, linesOf, marksOf, tracedSites, tracedThreads };
