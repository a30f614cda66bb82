'use strict';
// Words for requests and jobs: the story of one, two side by side, and a server's slowest.

const { Flag } = require('../runtime/native');
const { jobsOf, viewOf } = require('../trace/jobs');
const { Trait, is } = require('../trace/kinds');
const { stepsOf } = require('../trace/steps');
const { beatIdsOf, beatsOf, byLikeness, companiesOf } = require('../trace/story');
const { findingsOf } = require('./findings');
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
  shellWord,
  shorten,
} = require('./words');

/**
 * @typedef {import('../trace/image').TraceImage} TraceImage
 * @typedef {import('../trace/jobs').Job} Job
 * @typedef {import('../trace/story').Beat} Beat
 * @typedef {import('../trace/story').Wait} Wait
 * @typedef {import('../trace/story').Passing} Passing
 * @typedef {import('../trace/story').Company} Company
 * @typedef {import('..').FormatOptions & { damage?: string | null, hasFoot?: boolean, file?: string }} Options
 */

const DEFAULT_LIMIT = 300;
const LONGEST_LABEL = 160;
const LONGEST_TITLE = 80;
const LOADED = 5;
const SLOWEST_LISTED = 10;
const COLUMN = 54;
const LINES_SIDE_BY_SIDE = 16;

/**
 * "POST /credit #12"
 * @param {TraceImage} image
 * @param {Job} job
 */
function titleOf(image, { title, fn, isRequest, isScript, firstId }) {
  const { cwd } = image.info;
  if (isScript) return 'the script';
  if (title) return `${safe(shorten(title, LONGEST_TITLE))} #${firstId}`;
  const first = stepsOf(image.context).get(firstId);
  if (!isRequest) return `the job #${firstId}${first ? ` of ${phraseOf(first, cwd)}` : ''}`;
  const handler = fn ? ` to ${safe(fn.name) || 'the handler'} (${lineOf(fn, cwd)})` : '';
  return `the request #${firstId}${handler}`;
}

/** @param {Job} job */
function outcomeOf({ isRequest, isAbandoned, start, end, answeredAt, status }) {
  if (!isRequest) return `ran for ${duration(end - start)}`;
  if (!answeredAt) return 'had no answer when the trace ended';
  if (isAbandoned) return `lost its connection after ${duration(answeredAt - start)}`;
  return `answered${status ? ` ${status}` : ''} after ${duration(answeredAt - start)}`;
}

/**
 * "credit resumes (service.js:10)"
 * @param {Pick<Beat, 'step' | 'marks'>} beat
 * @param {string} cwd
 */
function doingOf({ step, marks }, cwd) {
  if (step.kind === 'await' && step.site && !(step.flags & Flag.INTERNAL))
    return `${nameOf(step) || 'it'} resumes (${lineOf(step.site, cwd)})`;
  if (step.fn?.origin === 'user')
    return `${nameOf(step) || 'a function'} (${lineOf(step.fn, cwd)})`;
  const site = marks[0]?.site;
  const marker =
    site?.origin === 'user' ? `${safe(site.name) || 'a function'} (${lineOf(site, cwd)})` : '';
  if (step.kind === 'http') return marker || 'it arrives';
  // A queue or a pool calls whatever function is next, from the work of the one before.
  const isRelayed = is(step, Trait.REACTION | Trait.SERVICE) && step.fn?.origin !== 'looptrace';
  return isRelayed ? `a dependency calls ${marker || 'back'}, perhaps for another request` : marker;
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
  const command = `looptrace show ${shellWord(file)} --follow '#${best.job.firstId}'`;
  return ['', `${which} is ${titleOf(view, best.job)}:`, ...marks, `  ${command}`];
}

/**
 * @param {TraceImage} view
 * @param {Job} job
 * @param {Options} options
 */
function formatStory(view, job, { color = false, limit = DEFAULT_LIMIT, file = 'FILE', damage }) {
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
    if (doing) lines.push(stamp(step.start) + doing + threw);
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
  return [...(damage ? [paint('yellow', `! ${damage}`)] : []), ...lines].join('\n');
}

/**
 * @param {TraceImage} image
 * @param {Options} options
 */
function slowestRequests(image, { color = false, file = 'FILE' }) {
  const jobs = jobsOf(image);
  const requests = jobs.requestsIn(image.facts);
  if (requests.length < LOADED) return [];
  const paint = painter(color);
  const listed = requests.slice(0, SLOWEST_LISTED).map(({ number, time }) => {
    const job = jobs.get(number);
    const outcome = job.isAbandoned ? 'closed' : job.answeredAt ? job.status || '' : 'no answer';
    const line = `${duration(time).padStart(10)}  ${titleOf(image, job)} ${outcome}`.trimEnd();
    return `${line.padEnd(COLUMN)}  ${paint('dim', `looptrace show ${shellWord(file)} --follow '#${job.firstId}'`)}`;
  });
  return [paint('bold', `${plural(requests.length, 'request')}, slowest first`), ...listed];
}

/**
 * The timeline, or for one job its story. With `all`, that too is a timeline.
 * @param {TraceImage} image
 * @param {Options} options
 */
function formatTrace(image, options) {
  if (image.followed && !options.all) return formatStory(image, image.followed, options);
  const beforeFoot = image.followed ? [] : slowestRequests(image, options);
  return require('./timeline').formatTimeline(image, { ...options, beforeFoot });
}

/**
 * For points of two requests, or of a request and a job: whose they are, and what each did when.
 * @param {TraceImage} image
 * @param {{ name: string, row: import('../trace/row').Row }[]} points
 * @returns {string[] | undefined}
 */
function sideBySide(image, points) {
  const [a, b] = points.map(({ row }) => jobsOf(image).around(row.id));
  if (
    !a ||
    !b ||
    a.number === b.number ||
    !(a.isRequest || b.isRequest) ||
    a.isScript ||
    b.isScript
  )
    return;
  const { cwd } = image.info;
  // The end that is shown is that of the later point.
  /** @param {TraceImage} view */
  const lastBeatsOf = (view) =>
    beatsOf(
      view,
      beatIdsOf(view)
        .filter((id) => id <= points[1].row.id)
        .subarray(-2 * LINES_SIDE_BY_SIDE),
    );
  const entries = [a, b]
    .flatMap((job, side) =>
      lastBeatsOf(viewOf(image, job)).flatMap(({ step, marks }) => [
        { side, id: step.id, time: step.start, text: doingOf({ step, marks }, cwd) },
        ...marks.map(({ start, text }) => ({
          side,
          id: step.id,
          time: start,
          text: `  > ${safe(gistOf(text))}`,
        })),
      ]),
    )
    .filter(({ text }) => text !== '')
    .sort((x, y) => x.id - y.id);
  const origin = Math.min(a.start, b.start);
  /** @param {string} time @param {string} left @param {string} right */
  const line = (time, left, right) =>
    `${time.padStart(10)}  ${shorten(left, COLUMN).padEnd(COLUMN)}  ${shorten(right, COLUMN)}`.trimEnd();
  return [
    `${points[0].name} is of ${titleOf(image, a)}, and ${points[1].name} of ${titleOf(image, b)}.`,
    line('', titleOf(image, a), titleOf(image, b)),
    ...(entries.length > LINES_SIDE_BY_SIDE ? [line('', '…', '')] : []),
    ...entries
      .slice(-LINES_SIDE_BY_SIDE)
      .map(({ side, time, text }) =>
        line(`+${(time - origin).toFixed(1)} ms`, side ? '' : text, side ? text : ''),
      ),
  ];
}

module.exports = { formatTrace, sideBySide };
