'use strict';
// Puts into words why one point of a trace came before another.

const { relative } = require('node:path');
const { badOption } = require('../options');
const { LATEST_LINKS } = require('../order/chains');
const { graphOf, judge } = require('../order/judge');
const { findMark, lastingPartOf } = require('../trace/labels');
const { sideBySide } = require('./side-by-side');
const { reasonOf, ruleOf, whatRaced } = require('./verdicts');
const { capital, number, phraseOf, placeOf, quote, shellWord } = require('./words');

/**
 * @typedef {import('../trace/image').TraceImage} TraceImage
 * @typedef {import('../order/types').Chain} Chain
 * @typedef {{ name: string, row: import('../trace/row').Row, typed?: string }} Point
 *   a mark, a callback or a task. `typed` is the part of a mark's label that a person gave.
 */

/**
 * @param {Point} point
 * @param {Chain} chain
 * @param {string} cwd
 */
function describeChain({ name, row }, { links, skipped }, cwd) {
  if (links.length === 0) return `${name} ran in that code itself.`;
  /** @param {Chain['links'][number]} link */
  const phrase = ({ step, times }) =>
    phraseOf(step, cwd) + (times > 1 ? ` ${number(times)} times` : '');
  const phrases = links.map(phrase);
  if (skipped > 0) phrases.splice(LATEST_LINKS, 0, `${number(skipped)} more`);
  phrases.reverse().pop();
  const by = phrases.length > 0 ? `, by way of ${phrases.join(', then ')}` : '';
  const own = row.type === 'mark' ? `in ${phrase(links[0])}, ` : '';
  return `${name} ran ${own}in ${placeOf(row)}${by}.`;
}

/**
 * Where the two ran, and how each came about.
 * @param {Point[]} points
 * @param {import('../order/types').Judgement['path']} path
 * @param {string} cwd
 */
function storyOf(points, path, cwd) {
  if (path === undefined)
    return points.map(
      ({ name, row }) =>
        `${name} ran in ${placeOf(row)}${row.queue ? `, in a ${row.queue} drain` : ''}.`,
    );
  const { steps, chains } = path;
  /** @param {import('../trace/steps').Step} step */
  const where = (step) => `${phraseOf(step, cwd)}, in ${placeOf(step)}`;
  if (steps[0].id === steps[1].id) return [`Both ran in ${where(steps[0])}.`];
  if (chains[0].origin.id !== chains[1].origin.id)
    return steps.map((step, i) => `${points[i].name} ran in ${where(step)}.`);
  return [
    `Both stem from ${where(chains[0].origin)}.`,
    ...points.map((point, i) => describeChain(point, chains[i], cwd)),
  ];
}

/**
 * @param {TraceImage} image
 * @param {Point} first
 * @param {Point} second
 * @returns {{ verdict: import('..').Verdict, explanation: string }}
 */
function explain(image, first, second) {
  const { cwd } = image.info;
  const judgement = judge(graphOf(image), first.row, second.row);
  const { verdict, path, racers, reason } = judgement;
  const order = `${first.name} ran before ${second.name}`;
  const [headline, ending] = racers
    ? [`${order} this time, but that is a race.`, whatRaced(racers, cwd)]
    : reason
      ? [`${order}; whether it always will is unknown.`, reasonOf(reason, cwd)]
      : [
          `${order}, and that order is guaranteed for the path that the code took.`,
          ruleOf(judgement),
        ];
  const columns = sideBySide(image, [first, second]);
  // For a guarantee, the path is the proof.
  const story = columns && verdict !== 'guaranteed' ? [] : storyOf([first, second], path, cwd);
  const lines = [headline, ...(columns ?? []), ...story.map(capital), ending];
  if (verdict !== 'guaranteed' && first.row.type === 'mark' && second.row.type === 'mark') {
    const [a, b] = [first, second].map(({ row, typed = row.text }) =>
      typed === row.text ? lastingPartOf(image.context, row.text) : typed,
    );
    if (a && b && a !== b) lines.push(flipAdvice(a, b, image.info));
  }
  return { verdict, explanation: lines.join('\n') };
}

/**
 * @param {string} a
 * @param {string} b
 * @param {import('..').TraceInfo} [info] of the one thread that has both
 */
function flipAdvice(a, b, info) {
  // A worker or a test runner's process does not know what the user typed.
  const isEntry =
    info?.threadId === 0 && info.script.startsWith('/') && !info.script.includes('/node_modules/');
  const program = isEntry ? shellWord(relative(info.cwd, info.script)) : '-- COMMAND';
  return `To look for the other order: looptrace explore --flip ${shellWord(a)} ${shellWord(b)} ${program}`;
}

/**
 * @param {TraceImage} image
 * @param {string} a
 * @param {string} b
 * @param {string[]} [parts] that stood for the two
 * @returns {import('..').Explanation}
 */
function why(image, a, b, parts = []) {
  const points = [a, b].map((label, index) => ({
    typed: parts[index],
    row: findMark(image, label),
    name: quote(label),
    label,
  }));
  if (a === b) throw badOption(`why needs two different labels, and both are ${quote(a)}`);
  const [first, second] = points.sort((x, y) => x.row.order - y.row.order);
  return { first: first.label, ...explain(image, first, second) };
}

module.exports = { explain, flipAdvice, why };
