'use strict';
// Words for a request or job, and for its steps.

const { Flag } = require('../runtime/native');
const { Trait, is } = require('../trace/kinds');
const { stepsOf } = require('../trace/steps');
const { lineOf, nameOf, phraseOf, safe, shellWord, shorten } = require('./words');

/**
 * @typedef {import('../trace/image').TraceImage} TraceImage
 * @typedef {import('../trace/jobs').Job} Job
 * @typedef {import('../trace/story').Beat} Beat
 */

const LONGEST_TITLE = 80;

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
 * @param {string} file
 * @param {Job} job
 */
const commandToFollow = (file, { firstId }) =>
  `looptrace show ${shellWord(file)} --follow '#${firstId}'`;

module.exports = { commandToFollow, doingOf, titleOf };
