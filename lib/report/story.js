'use strict';
// The story of one request or job: its steps, its waits, and who else passed meanwhile.

const { Flag } = require('../runtime/native');
const { jobsOf } = require('../trace/jobs');
const { beatIdsOf, beatsOf, byLikeness, companiesOf } = require('../trace/story');
const { NOTABLE_MS } = require('./captions');
const { findingsOf } = require('./findings');
const { commandToFollow, doingOf, titleOf } = require('./jobs');
const { DEFAULT_LIMIT, LONGEST_LABEL } = require('./timeline');
const {
  duration,
  gistOf,
  lineOf,
  nameOf,
  number,
  painter,
  phraseOf,
  plural,
  safe,
  shorten,
} = require('./words');

/**
 * @typedef {import('../trace/image').TraceImage} TraceImage
 * @typedef {import('../trace/jobs').Job} Job
 * @typedef {import('../trace/story').Beat} Beat
 * @typedef {import('../trace/story').Wait} Wait
 * @typedef {import('../trace/story').Passing} Passing
 * @typedef {import('../trace/story').Company} Company
 */

/** @param {Job} job */
function outcomeOf({ isRequest, isAbandoned, start, end, answeredAt, status }) {
  if (!isRequest) return `ran for ${duration(end - start)}`;
  if (!answeredAt) return 'had no answer when the trace ended';
  if (isAbandoned) return `lost its connection after ${duration(answeredAt - start)}`;
  return `answered${status ? ` ${status}` : ''} after ${duration(answeredAt - start)}`;
}

/**
 * @param {TraceImage} view
 * @param {Wait} wait
 */
function describeWait(view, { waiter: step, since, until }) {
  const { cwd } = view.info;
  const isAtLine =
    step.site?.origin === 'user' && step.type === 'task' && !(step.flags & Flag.INHERITED);
  const at = isAtLine && step.site ? ` at ${lineOf(step.site, cwd)}` : '';
  const other = until?.type === 'task' ? jobsOf(view).around(until.id) : undefined;
  const cause = until && (until === step ? { ...until, fn: undefined } : until);
  const source = cause?.kind === 'http' ? 'HTTP data' : cause && phraseOf(cause, cwd);
  const on = source ? ` for ${source}${other ? `, of ${titleOf(view, other)}` : ''}` : '';
  return `waits ${duration(step.start - since)}${at}${on}`;
}

/**
 * @param {Wait} wait
 * @param {Company} company
 * @param {string} cwd
 * @returns {string[]} one line, or none
 */
function describeOthers({ waiter: step }, { passed, reached, isCapped }, cwd) {
  const own = step.kind === 'await' ? step.site : undefined;
  /** @type {Map<number | undefined, Passing[]>} */
  const byLine = new Map();
  for (const passing of passed) {
    const line = own && passing.line;
    if (!byLine.get(line)?.push(passing)) byLine.set(line, [passing]);
  }
  // Line 0 is the start of the function.
  if (own) byLine.delete(0);
  const groups = [...byLine]
    .sort(([a = 0], [b = 0]) => Number(b === own?.line) - Number(a === own?.line) || a - b)
    .slice(0, 3)
    .map(([line, others]) => ({
      others,
      verb: own ? `passed ${line === own.line ? 'that line' : `line ${line}`}` : 'ran',
    }));
  if (groups.length === 0 && reached.length > 0)
    groups.push({ others: reached, verb: 'reached that line' });
  const parts = groups.map(({ others, verb }, index) => {
    const { size } = new Set(others.map(({ job }) => job));
    // One job's many passings may be of one call in a loop, or of many calls.
    const isEach = size === others.length;
    const who = isEach
      ? `${plural(size, 'other call')} of ${nameOf(step) || 'the same function'}`
      : plural(size, 'other job');
    return `${isCapped ? 'at least ' : ''}${index > 0 && isEach ? number(size) : who} ${verb}${isEach ? '' : ` ${number(others.length)} times`}`;
  });
  const at = own ? ` at ${lineOf(own, cwd)}` : '';
  return parts.length > 0 ? [`while it waited${at}, ${parts.join(', and ')}`] : [];
}

/**
 * @param {TraceImage} view
 * @param {Beat[]} beats
 * @param {Company[]} companies
 * @param {string} file
 */
function describeLikeliest(view, beats, companies, file) {
  const others = [
    ...companies.flatMap(({ reached }) => reached.toReversed()),
    ...companies.flatMap(({ passed }) => passed),
  ];
  const numbers = [...new Set(others.map(({ job }) => job))];
  const [best, second] = byLikeness(view, beats, numbers, gistOf);
  if (best === undefined) return [];
  const isTelling = second === undefined || best.likeness > second.likeness;
  const which =
    numbers.length === 1
      ? 'The other'
      : `Of those others, ${isTelling ? 'the most like it in its path and lines' : 'one'}`;
  const marks = best.marks
    .slice(0, 4)
    .map(({ text }) => `  > ${safe(shorten(gistOf(text), LONGEST_LABEL))}`);
  return [
    '',
    `${which} is ${titleOf(view, best.job)}:`,
    ...marks,
    `  ${commandToFollow(file, best.job)}`,
  ];
}

/**
 * @param {TraceImage} view
 * @param {Job} job
 * @param {import('..').FormatOptions & { file: string }} options
 */
function formatStory(view, job, { color = false, limit = DEFAULT_LIMIT, file }) {
  const { cwd } = view.info;
  const paint = painter(color);
  const ids = beatIdsOf(view);
  const kept = Math.ceil(limit / 6);
  const parts = ids.length > 2 * kept ? [ids.subarray(0, kept), ids.subarray(-kept)] : [ids];
  const beats = parts.flatMap((part) => beatsOf(view, part));
  const companies = companiesOf(view, beats);
  const margin = ' '.repeat(12);
  /** @param {number} time */
  const stamp = (time) => `${paint('dim', `+${(time - job.start).toFixed(1)} ms`.padStart(10))}  `;

  const lines = [paint('bold', `${titleOf(view, job)} ${outcomeOf(job)}`)];
  if (job.isCut) lines.push(paint('yellow', 'its start is not in the trace'));
  let isAnswered = !job.answeredAt || job.answeredAt > view.window.to;
  /** @param {number} time */
  function answerBy(time) {
    if (isAnswered || job.answeredAt > time) return;
    isAnswered = true;
    const what = job.isAbandoned ? 'its connection has closed' : 'the response has been sent';
    lines.push(stamp(job.answeredAt) + what);
  }
  for (const [index, beat] of beats.entries()) {
    const { step, waits, marks } = beat;
    if (index === kept && parts.length > 1)
      lines.push(paint('dim', `${margin}… ${plural(ids.length - beats.length, 'step')} left out`));
    answerBy(step.start);
    if (waits.length > 0) lines.push(margin + paint('blue', describeWait(view, waits[0])));
    for (const wait of waits) {
      const company = companies.get(wait);
      for (const others of company ? describeOthers(wait, company, cwd) : [])
        lines.push(margin + paint('red', `! ${others}`));
    }
    const doing = doingOf(beat, cwd);
    const threw = step.flags & Flag.THREW ? ', and throws' : '';
    // A run of like steps has only one time for all.
    const time = step.count === 1 ? step.end - step.start : 0;
    const took = time >= NOTABLE_MS ? paint('dim', `  took ${duration(time)}`) : '';
    if (doing) lines.push(stamp(step.start) + doing + threw + took);
    for (const { start, text } of marks.slice(0, limit)) {
      answerBy(start);
      const label =
        limit === Number.POSITIVE_INFINITY ? text : shorten(gistOf(text), LONGEST_LABEL);
      lines.push(`${stamp(start)}  ${paint('green', `> ${safe(label)}`)}`);
    }
    if (marks.length > limit)
      lines.push(`${margin}  … ${plural(marks.length - limit, 'mark')} left out`);
  }
  answerBy(Number.POSITIVE_INFINITY);
  lines.push(...findingsOf(view).map(({ message }) => paint('red', `! ${message}`)));
  lines.push(...describeLikeliest(view, beats, [...companies.values()], file));
  return lines.join('\n');
}

module.exports = { formatStory };
