'use strict';
// A cut or damaged file yields its intact chunks and says what was skipped. It never yields a
// wrong event in silence.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { test } = require('node:test');
const { load } = require('../..');
const { filesOf, runPreloaded, seeded } = require('../formats/fixtures');
const { cli, evaluate, scratch } = require('../support/run');

const HEADER = 16384;
const CHUNK = 4096;
const SLOTS = 8;
const BOARD = HEADER + SLOTS * CHUNK;
const BOARD_HEAD = 2056;
const file = `${scratch()}/damaged.looptrace`;

function record(ending, env) {
  const run = runPreloaded(
    `const { mark } = require('looptrace');
    (function step(number) {
      Promise.resolve().then(() => mark('mark ' + number));
      setImmediate(number < 3000 ? step : () => { ${ending} }, number + 1);
    })(0);`,
    { env: { LOOPTRACE_BUFFER: '32KB', LOOPTRACE_DETAIL: 'tasks', ...env } },
  );
  const bytes = fs.readFileSync(filesOf(run)[0]);
  return { bytes, marks: [...loadBytes(bytes).marks()] };
}

function loadBytes(bytes) {
  fs.writeFileSync(file, bytes);
  return load(file);
}

function edited({ bytes }, edit) {
  const copy = Buffer.from(bytes);
  edit(copy);
  return loadBytes(copy);
}

/** Every mark left is a true one, and no more than `chunks` chunks' worth are gone. */
function assertLosesAtMost(chunks, trace, { marks }) {
  const left = [...trace.marks()];
  const labels = new Set(left.map(({ label }) => label));
  const places = (list) => list.map(({ time, ...place }) => place);
  assert.deepEqual(places(left), places(marks.filter(({ label }) => labels.has(label))));
  const perChunk = marks.length / (SLOTS - 1.5);
  assert(
    marks.length - left.length <= chunks * perChunk,
    `${left.length} of ${marks.length} are left`,
  );
}

const ended = record('');
const killed = record("process.kill(process.pid, 'SIGKILL')");

for (const [name, original] of Object.entries({ ended, killed })) {
  test(`the truncated file of a run that was ${name} yields the chunks before the cut`, () => {
    for (let size = HEADER; size <= BOARD - CHUNK; size += 1021) {
      const trace = loadBytes(original.bytes.subarray(0, size));
      assert.match(trace.damage, /truncated: \d+ chunks? missing/);
      assertLosesAtMost(Math.ceil((BOARD - size) / CHUNK), trace, original);
      assert.match(trace.format(), /truncated/);
    }
  });

  test(`a chunk of a run that was ${name} is skipped if it is blank, all ones or another's copy`, () => {
    for (let at = HEADER + CHUNK; at < BOARD; at += CHUNK) {
      for (const filling of [0, 0xff, original.bytes.subarray(at - CHUNK, at)]) {
        const trace = edited(original, (bytes) => bytes.fill(filling, at, at + CHUNK));
        assert.equal(trace.damage, 'skipped 1 chunk with damaged bytes');
        assertLosesAtMost(1, trace, original);
      }
    }
  });
}

test('the open chunk, which has no checksum, is skipped if a count in it is out of range', () => {
  const open = HEADER + CHUNK * Number(killed.bytes.readBigUInt64LE(48));
  for (const field of [24, 32, 48, 56, 64, 80, 88]) {
    const trace = edited(killed, (bytes) => bytes.fill(0xff, open + field + 2, open + field + 8));
    assert.equal(trace.damage, 'skipped 1 chunk with damaged bytes', `at ${field}`);
    assertLosesAtMost(1, trace, killed);
  }
});

test('a cut or damaged board loses no event, and is reported', () => {
  const random = seeded(5);
  const flips = Array.from({ length: 60 }, () =>
    edited(ended, (bytes) => {
      bytes[BOARD + random(BOARD_HEAD)] ^= 1 << random(8);
    }),
  );
  const cuts = [ended, killed].map(({ bytes }) => loadBytes(bytes.subarray(0, BOARD + 100)));
  const filled = edited(killed, (bytes) => bytes.fill(0xff, BOARD + 8));
  for (const trace of [...flips, ...cuts, filled]) {
    assert.equal(trace.damage, 'the part that says how it ended is cut or damaged');
    const wasKilled = trace === filled || trace === cuts[1];
    assert.deepEqual(trace.ending, { how: wasKilled ? 'killed' : 'unknown' });
    assert.match(trace.format(), /no list of what was unfinished/);
  }
  assertLosesAtMost(0, flips[0], ended);
  assertLosesAtMost(0, filled, killed);
});

test('a flipped bit is either reported or changes nothing', () => {
  const random = seeded(3);
  const whole = JSON.stringify([...loadBytes(ended.bytes).events()]);
  const inHeader = Array.from({ length: 100 }, (_, index) => 16 + index);
  const inChunks = Array.from(
    { length: 100 },
    (_, index) => HEADER + CHUNK * random(8) + random(index % 2 ? 96 : CHUNK),
  );
  for (const at of [...inHeader, ...inChunks]) {
    const trace = edited(ended, (bytes) => {
      bytes[at] ^= 1 << random(8);
    });
    if (trace.damage === null) assert.equal(JSON.stringify([...trace.events()]), whole, `at ${at}`);
    else assertLosesAtMost(at < HEADER ? 0 : 1, trace, ended);
  }
});

test('nonsense in the chunk that a killed process was writing is reported', () => {
  const starts = Array.from({ length: 8 }, (_, slot) => HEADER + slot * CHUNK);
  const open = starts.find((at) => killed.bytes.readBigUInt64LE(at + 16) === 0n);
  const trace = edited(killed, (bytes) => bytes.fill(0xff, open + 96, open + CHUNK));
  assert.equal(trace.damage, 'skipped 1 chunk with damaged bytes');
  assertLosesAtMost(1, trace, killed);
});

test('a damaged stall report is left out', () => {
  const trace = edited(ended, (bytes) => bytes.fill('nonsense', 4096, 6144));
  assert.match(trace.damage, /damaged/);
  assert.deepEqual(
    trace.findings().filter(({ stack }) => stack?.includes('nonsense')),
    [],
  );
  assertLosesAtMost(0, trace, ended);
});

test('show prints what is left, and says what was skipped', () => {
  edited(ended, (bytes) => bytes.fill(1, HEADER + 200, HEADER + 210));
  const { status, stdout } = cli(['show', file]);
  assert.equal(status, 0);
  assert.match(stdout, /skipped 1 chunk/);
  assert.match(stdout, /> mark \d+/);
});

test('a newer format version is refused by name', () => {
  assert.throws(() => edited(ended, (bytes) => bytes.writeUInt32LE(3, 12)), {
    code: 'ERR_LOOPTRACE_BAD_FILE',
    message: `${file} has format version 3, and this looptrace reads up to version 2: upgrade looptrace`,
  });
});

test('what is no trace, or only the start of a header, is refused', () => {
  for (const text of ['', 'looptrace', '{"traceEvents":[]}'.repeat(2000)])
    assert.throws(() => loadBytes(text), /damaged\.looptrace is not a looptrace file/);
  assert.throws(() => loadBytes(ended.bytes.subarray(0, HEADER - 1)), /cut or damaged header/);
  assert.throws(() => load(scratch()), /cannot read/);
});

test('a label is cut after 1,024 bytes, between characters, and ends in an ellipsis', () => {
  const labels = evaluate(`
    const { mark, start } = require('looptrace');
    const recorder = start({ bufferSize: '16KB' });
    ['a'.repeat(1024), 'a'.repeat(1025), 'a' + '😀'.repeat(1e6), 'a\\0b', ''].forEach((label) => mark(label));
    console.log(JSON.stringify(Array.from(recorder.stop().marks(), ({ label }) => label)));`);
  assert.deepEqual(labels, [
    'a'.repeat(1024),
    `${'a'.repeat(1024)}…`,
    `a${'😀'.repeat(255)}…`,
    'a\0b',
    '',
  ]);
});
