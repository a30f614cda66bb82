'use strict';
// A whole trace as text: its timeline and slowest requests, or the story of the job that it follows.

const { jobsOf } = require('../trace/jobs');
const { commandToFollow, titleOf } = require('./jobs');
const { formatStory } = require('./story');
const { formatTimeline } = require('./timeline');
const { duration, painter, plural } = require('./words');

/** @typedef {import('../trace/image').TraceImage} TraceImage */

const LOADED = 5;
const SLOWEST_LISTED = 10;
const COLUMN = 54;

/**
 * @param {TraceImage} image
 * @param {ReturnType<typeof painter>} paint
 * @param {string} file
 */
function slowestRequests(image, paint, file) {
  const jobs = jobsOf(image);
  const requests = jobs.requestsIn(image.facts);
  if (requests.length < LOADED && !requests.some(({ isOpen }) => isOpen)) return [];
  const listed = requests.slice(0, SLOWEST_LISTED).map(({ number, time }) => {
    const job = jobs.get(number);
    const outcome = job.isAbandoned ? 'closed' : job.answeredAt ? job.status || '' : 'no answer';
    const line = `${duration(time).padStart(10)}  ${titleOf(image, job)} ${outcome}`.trimEnd();
    return `${line.padEnd(COLUMN)}  ${paint('dim', commandToFollow(file, job))}`;
  });
  return [paint('bold', `${plural(requests.length, 'request')}, slowest first`), ...listed];
}

/**
 * With `all`, a job too is shown as a timeline.
 * @param {TraceImage} image
 * @param {string | null} damage
 * @param {import('..').FormatOptions} options
 * @param {string} [file] for the commands that it suggests
 */
function formatTrace(image, damage, options, file = 'FILE') {
  const paint = painter(options.color ?? false);
  const warning = damage ? `${paint('yellow', `! ${damage}`)}\n` : '';
  if (image.followed && !options.all)
    return warning + formatStory(image, image.followed, { ...options, file });
  const beforeFoot = image.followed ? [] : slowestRequests(image, paint, file);
  return warning + formatTimeline(image, { ...options, hasFoot: true, beforeFoot });
}

module.exports = { formatTrace };
