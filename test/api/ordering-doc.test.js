'use strict';
// The programs and timelines in docs/the-loop.md are real. UPDATE_DOCS=1 writes them anew.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, it } = require('node:test');
const { cli, ROOT, scratch } = require('../support/run');

const DOC = path.join(ROOT, 'docs/the-loop.md');
const LISTING = /(?<=\]\(examples\/rules\/(\S+)\):\n\n```js\n).*?(?=```\n)/gs;
const TIMELINE = /(?<=`looptrace (\S+)` prints:\n\n```text\n).*?(?=```\n)/gs;
const TIME = String.raw`[\d.,]+ m?s`;
const TIME_REMARK = new RegExp(
  `,? +(took ${TIME}|${TIME} (late|in all)|slept ${TIME}|did not sleep|in iteration \\d+)`,
  'g',
);

const fileOf = (name) => fs.readFileSync(path.join(ROOT, 'docs/examples/rules', name), 'utf8');

function timelineOf(name) {
  const { stderr } = cli([name], { cwd: scratch({ [name]: fileOf(name) }) });
  return `${/^main\n.*?(?=\n+trace: )/ms.exec(stderr)[0]}\n`;
}

/** The lines about the program's own work and those around them, less all that depends on time. */
function withoutTimes(timeline) {
  const kept = [];
  let depthOfKept = 0;
  for (const line of timeline.split('\n').reverse()) {
    const depth = line.search(/\S/);
    const isOwn = /^ *(> |! [\d,]+ (ticks|microtasks)|[^ !].* at \S+:\d)/.test(line);
    const isAround = depth < depthOfKept && line[depth] !== '!';
    if (depth <= 0 || !(isOwn || isAround)) continue;
    depthOfKept = depth;
    const text = line
      .replace(TIME_REMARK, '')
      .replace(/(?<=!.*) [\d.,]+ m?s\b| x [\d,]+/g, '')
      .replace(/(?<=\S) +/g, ' ');
    if (text !== kept[0]) kept.unshift(text);
  }
  return kept.join('\n');
}

const calmestTimelineOf = (name) =>
  Array.from({ length: 7 }, () => timelineOf(name)).sort((a, b) => a.length - b.length)[0];

if (process.env.UPDATE_DOCS) {
  const updated = fs
    .readFileSync(DOC, 'utf8')
    .replace(LISTING, (_, name) => fileOf(name))
    .replace(TIMELINE, (_, name) => calmestTimelineOf(name));
  fs.writeFileSync(DOC, updated);
}

describe('docs/the-loop.md', () => {
  const doc = fs.readFileSync(DOC, 'utf8');

  it('lists each example as it is, and has no other code', () => {
    const listings = [...doc.matchAll(LISTING)];
    for (const [text, name] of listings) assert.equal(text, fileOf(name));
    assert.equal(listings.length, doc.match(/^```js/gm).length);
    assert.equal(doc.match(TIMELINE).length, doc.match(/^```text/gm).length);
  });

  for (const [text, name] of doc.matchAll(TIMELINE)) {
    it(`shows what looptrace prints for ${name}`, () => {
      // A long pause on a busy machine gets lines of its own.
      let actual;
      for (let attempts = 3; attempts > 0 && actual !== withoutTimes(text); attempts--)
        actual = withoutTimes(timelineOf(name));
      assert.equal(actual, withoutTimes(text));
    });
  }
});
