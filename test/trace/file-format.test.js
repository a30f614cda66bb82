'use strict';
// Files of every released format version open whole, and docs/file-format.md tells the truth.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const { load } = require('../..');
const { DETAILS } = require('../formats/fixtures');
const { ROOT } = require('../support/run');

const sample = (detail, version = 1) => `${ROOT}/test/formats/v${version}-${detail}.looptrace`;
const manual = fs.readFileSync(`${ROOT}/docs/file-format.md`, 'utf8');

for (const [version, detail] of [1, 2].flatMap((each) => DETAILS.map((of) => [each, of]))) {
  test(`a version ${version} file at ${detail} detail opens whole`, () => {
    const trace = load(sample(detail, version));
    assert.deepEqual([trace.detail, trace.damage, trace.dropped], [detail, null, 0]);
    assert.equal(trace.info.script, '/tmp/app/app.js');
    assert.deepEqual(
      Array.from(trace.marks(), ({ label, phase, queue }) => [label, phase, queue]),
      [
        ['script', 'main', null],
        ['stat', 'poll', null],
        ['tick', 'poll', 'tick'],
        ['promise', 'poll', 'microtask'],
        [`${'é'.repeat(512)}…`, 'check', 'microtask'],
        ['stalled', 'timers', null],
      ],
    );
    const events = [...trace.events()];
    const open = events.filter(({ end }) => end === null).map(({ name }) => name);
    assert.deepEqual(open, detail === 'tasks' ? ['timers', 'stall'] : ['main']);
    assert(events.some(({ type, count }) => type === 'microtasks' && count === 100));
    assert.match(
      trace.findings().find(({ kind }) => kind === 'stall').stack,
      /at stall \(.*app\.js:17/,
    );
    const orderly = version === 1 ? 'unknown' : 'finished';
    assert.equal(trace.ending.how, detail === 'tasks' ? 'killed' : orderly);
    if (detail === 'drains') return;
    const stall = events.find(({ name }) => name === 'stall');
    assert.deepEqual([stall.kind, stall.delay, stall.location.line], ['timeout', 5, 16]);
    assert.equal(stall.queuedAt?.line, detail === 'stacks' ? 16 : undefined);
  });
}

test('a version 1 file lacks what a proof needs, and says so', () => {
  const [old, current] = [1, 2].map((version) =>
    load(sample('stacks', version)).why('tick', 'promise'),
  );
  assert.deepEqual([old.verdict, current.verdict], ['unknown', 'guaranteed']);
  assert.match(old.explanation, /format version 1/);
});

test("the manual's checksums are those of a file", () => {
  const [, code] = /```js\n(.*?)```/s.exec(manual);
  const { word, bytes } = new Function(`${code}; return { word, bytes };`)();
  const file = fs.readFileSync(sample('stacks', 2));
  const at = (offset) => file.readBigUInt64LE(offset);
  const part = (offset, length) => file.subarray(offset, offset + length);

  const seed = word(word(at(32), BigInt(file[24])), BigInt(file.readUInt32LE(16)));
  assert.equal(bytes(seed, part(104, 3992)), at(88));
  assert.equal(bytes(0n, part(0, 96)) | 1n, at(96));
  const stall = 4096 + 2048;
  assert.equal(bytes(bytes(0n, part(stall + 8, 48)), part(stall + 64, 1984)), at(stall + 56));
  const chunk = 16384;
  const records = part(chunk + 24, 72 + file.readUInt16LE(chunk + 8));
  assert.equal(bytes(word(at(chunk), at(chunk + 8)), records) | 1n, at(chunk + 16));
  const board = chunk + file.readUInt32LE(20) * file.readUInt32LE(16);
  const head = bytes(word(at(board + 8), at(board + 16)), part(board + 24, 2032));
  assert.equal(bytes(head, file.subarray(board + 2056)) | 1n, at(board));
});

/** The names of one list in vocabulary.h, in the order of their numbers. */
function namesOf(list) {
  const header = fs.readFileSync(`${ROOT}/addon/record/vocabulary.h`, 'utf8');
  const [macro] = new RegExp(`#define LT_${list.toUpperCase()}\\(X\\)(.*\\\\\n)*.*`).exec(header);
  return Array.from(macro.matchAll(/X\(\w+, "(.*?)"/g), ([, name]) => name);
}

test("the manual's lists of names are the addon's", () => {
  const types = namesOf('Types');
  const spans = types.slice(0, types.indexOf('task') + 1);
  for (const title of ['Phases', 'Types', 'Kinds', 'Origins', 'Endings']) {
    const names = title === 'Types' ? spans : namesOf(title);
    assert(manual.replace(/ +/g, ' ').includes(`| ${title} | \`${names.join('`, `')}\` |`), title);
  }
});

// What files of versions 1 and 2 mean by each number.
const WRITTEN = {
  details: 'drains tasks stacks',
  phases: 'timers pending idle prepare poll check close main unknown',
  types: 'phase callback ticks microtasks task',
  kinds: `unknown script uncaughtException rejections tick microtask then await adopt all race
    timeout interval immediate fs dns crypto connect write shutdown process zlib read accept http
    signal message close io timer looptrace`,
  origins: 'none user dependency node looptrace',
  notes: `missed-event late-rejection pending-await event-came-again unhandled-rejection requested
    adopted abandoned answered lost-context sampled sampled-late sampled-after called-from loading
    mapped suspended`,
  vias: 'none library node pipeline',
  relations: `emitted calledBack relayed repeated nested iterated shared stored resolved settled
    borrowed followed counted subscribed wrote ended resumed pipeOf aliased dialled accepted sent
    refreshed referenced unreferenced closed printed`,
  emitters: 'plain stream transform endpoint server child worker',
  sorts: `none timeout interval immediate await link fs crypto zlib lookup query connect write
    shutdown server connection socket datagram pipe terminal stdin channel child childPipe watcher
    port worker workerPort timer request handle`,
  endings: 'killed finished exit error stopped running',
};

test('names that files already hold keep their numbers', () => {
  for (const [list, text] of Object.entries(WRITTEN)) {
    const names = text.split(/\s+/);
    assert.deepEqual(namesOf(list).slice(0, names.length), names, list);
  }
});
