'use strict';
// The Trace Event export, as Chrome DevTools' own trace engine reads it.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const looptrace = require('../..');
const { CLI, cli, node, traceFiles } = require('../support/run');
const { HOSTILE, HOSTILE_NAMES, ROUNDS, busy, traced } = require('../support/samples');

function exported(operand, ...flags) {
  const { stdout, stderr, status } = cli(['show', operand, '--format', 'perfetto', ...flags]);
  assert.equal(status, 0, stderr);
  return JSON.parse(stdout).traceEvents;
}

const engine = (module) => import(`@paulirish/trace_engine/models/trace/${module}.js`);

/** The slices and marks with the depth that DevTools gives each, and the arrows that it binds. */
async function readByDevTools(events) {
  const [{ treify }, flows] = await Promise.all([
    engine('helpers/TreeHelpers'),
    engine('handlers/FlowsHandler'),
  ]);
  const drawn = events
    .filter(({ cat, ph }) => cat === 'looptrace' && (ph === 'X' || ph === 'i'))
    .filter(({ args }) => args.type !== 'dropped')
    .sort((a, b) => a.ts - b.ts);
  const { entryToNode } = treify(drawn);
  flows.reset();
  for (const event of events.toSorted((a, b) => a.ts - b.ts)) flows.handleEvent(event);
  await flows.finalize();
  return {
    slices: drawn.map((event) => ({ ...event, depth: entryToNode.get(event)?.depth })),
    arrows: flows.data().flows,
  };
}

async function assertSameAs(trace, events) {
  const { slices, arrows } = await readByDevTools(events);
  const expected = [...trace.events()];
  assert.deepEqual(
    slices.map(({ args, depth }) => [args.type, depth]),
    expected.map(({ type, depth }) => [type, depth]),
  );
  for (const [index, { start, end }] of expected.entries()) {
    const { ts, dur = 0 } = slices[index];
    assert.ok(
      Math.abs(ts - start * 1000) < 1 && (end === null || Math.abs(ts + dur - end * 1000) < 1),
    );
  }

  const owners = new Map();
  for (const { id, count = 1 } of expected.filter((event) => event.id))
    for (let step = 0; step < count; step++) owners.set(id + step, id);
  const links = expected.filter(({ cause }) => owners.has(cause));
  assert.deepEqual(
    arrows.map((ends) => ends.map(({ args }) => args.id)).sort((a, b) => a[1] - b[1]),
    links.map(({ id, cause }) => [owners.get(cause), id]),
  );
  for (const phase of 'sf')
    assert.equal(events.filter(({ ph }) => ph === phase).length, links.length);
  return links.length;
}

test('slices nest as the events do, and each arrow runs from the cause to its task', async () => {
  const { file } = traced(`${busy(300)}
    setTimeout(function late() {}, 50);
    (async () => { for (let i = 0; i < 500; i++) await i; process.nextTick(() => {}); })();`);
  assert.ok((await assertSameAs(looptrace.load(file), exported(file))) > 900);
});

test('no arrow is left dangling where the ring or a slice has cut off its cause', async () => {
  const source = `${busy(3000)} setTimeout(function late() {}, 300);`;
  const { file } = traced(source, { env: { LOOPTRACE_BUFFER: '32KB' } });
  const trace = looptrace.load(file);
  assert.ok(trace.dropped > 0);
  await assertSameAs(trace, exported(file));
  await assertSameAs(
    trace.slice({ iteration: [2990, 2995] }),
    exported(file, '--iteration=2990-2995'),
  );
});

test('the spans that a killed process left open still nest', async () => {
  const source =
    "setImmediate(() => process.nextTick(() => process.kill(process.pid, 'SIGKILL')));";
  const { file } = traced(source);
  const events = exported(file);
  await assertSameAs(looptrace.load(file), events);
  const open = events.filter(({ args }) => args?.open).map(({ args }) => args.type);
  assert.deepEqual(open.sort(), ['phase', 'task', 'ticks']);
});

test("DevTools' whole model loads it, with names and source lines", () => {
  const { file, cwd } = traced(ROUNDS);
  const output = path.join(cwd, 'trace.json');
  assert.equal(cli(['show', file, '-o', output]).status, 0);
  const { stdout, stderr } = node([
    '--input-type=module',
    '-e',
    `
    import { analyzeTrace } from ${JSON.stringify(require.resolve('@paulirish/trace_engine/analyze-trace.mjs'))};
    const { parsedTrace } = await analyzeTrace(${JSON.stringify(output)});
    console.log(JSON.stringify(parsedTrace.data.Flows.flows));`,
  ]);
  assert.ok(stdout, stderr);
  const [cause, task] = JSON.parse(stdout).find((ends) => ends[1].name === 'notify');
  assert.equal(cause.name, 'save');
  assert.match(task.args.queuedAt, /^app\.js:5:\d+$/);
});

test('each thread has a track, and all share one clock', () => {
  const { folder } = traced(`const { mark } = require('looptrace');
    const { Worker, isMainThread } = require('node:worker_threads');
    if (!isMainThread || process.argv[2]) {
      setImmediate(mark, isMainThread ? 'child' : 'worker');
    } else {
      mark('before');
      require('node:child_process').fork(__filename, ['child']).on('exit', () => {
        mark('between');
        new Worker(__filename).on('exit', () => mark('after'));
      });
    }`);
  assert.equal(traceFiles(folder).length, 3);
  const events = exported(folder);
  const marks = events.filter(({ args }) => args?.type === 'mark').sort((a, b) => a.ts - b.ts);
  const trackOf = ({ tid }) =>
    events.find((e) => e.name === 'thread_name' && e.tid === tid).args.name;
  assert.deepEqual(
    marks.map(({ name }) => name),
    ['before', 'child', 'between', 'worker', 'after'],
  );
  assert.equal(new Set(marks.map(({ tid }) => tid)).size, 3);
  assert.equal(new Set(marks.map(({ pid }) => pid)).size, 2);
  assert.equal(trackOf(marks[3]), `app.js, pid ${marks[3].pid}, worker 1`);
  const ids = events.filter(({ ph }) => ph === 's').map(({ id }) => id);
  assert.equal(new Set(ids).size, ids.length);
});

test('any name or path comes back as it was, and findings are on the track', () => {
  const name = 'a "b" \x1b<i>.js';
  const { file } = traced(HOSTILE_NAMES, { name });
  const events = exported(file);
  const named = events.filter((event) => event.name === HOSTILE);
  assert.deepEqual(named.map(({ args }) => args.type).sort(), ['callback', 'mark']);
  assert.ok(named.every(({ args }) => args.queuedAt.startsWith(`${name}:`)));
  assert.ok(events.some((event) => event.name === 'blocking' && event.ph === 'i'));
});

test('bytes that are not UTF-8 read as they do in trace.marks()', () => {
  const { file } = traced(`require('looptrace').mark('<' + 'x'.repeat(1000) + '>');
    process.kill(process.pid, 'SIGKILL');`);
  const bytes = fs.readFileSync(file);
  const at = bytes.indexOf('<xxx') + 1;
  const edges = [
    0, 0x22, 0x5c, 0x7f, 0x80, 0x8f, 0x90, 0x9f, 0xa0, 0xbf, 0xc0, 0xc2, 0xe0, 0xed, 0xef, 0xf0,
    0xf4, 0xf5,
  ];
  for (let i = 0, seed = 1; i < 1000; i++) {
    seed = (seed * 48271) % 2147483647;
    bytes[at + i] = edges[seed % edges.length];
  }
  fs.writeFileSync(file, bytes);
  const { stdout } = node([CLI, 'show', file, '--format', 'perfetto'], { encoding: 'buffer' });
  const text = new TextDecoder('utf-8', { fatal: true }).decode(stdout);
  const [{ label }] = looptrace.load(file).marks();
  assert.match(label, /\ufffd/);
  assert.equal(JSON.parse(text).traceEvents.find(({ args }) => args?.type === 'mark').name, label);
  assert.doesNotMatch(text.replaceAll('\n', ''), /\p{Cc}/u);
});
