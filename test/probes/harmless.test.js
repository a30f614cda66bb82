'use strict';
// A program at its limits, with a full stack or a terminated script, goes on as it would untraced.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { REGISTER, evaluate, runSource } = require('../support/run');
const { assertUnchanged, bodyOf } = require('../support/twins');

const STACKS = {
  flags: ['--expose-gc', '-r', REGISTER],
  env: {
    LOOPTRACE_DETAIL: 'stacks',
    LOOPTRACE_DIR: 'traces',
    LOOPTRACE_CONSOLE: '1',
    LOOPTRACE_STALL: '0',
  },
};

test('an async function that overflows the stack is caught', () => {
  // How often Node itself complains on stderr depends on the size of each frame.
  const { status, stdout } = runSource(
    `const walk = async (node) => (node.child ? 1 + (await walk(node.child)) : 0);
    let root = {};
    for (let i = 0; i < 1e5; i++) root = { child: root };
    walk(root).catch((error) => console.log(error.name));
    process.on('uncaughtException', () => console.log('uncaught'));
    setTimeout(console.log, 1, 'alive');`,
    STACKS,
  );
  assert.deepEqual([status, stdout], [0, 'RangeError\nalive\n']);
});

test('the very first work may start on a full stack', () => {
  for (const start of ['process.nextTick', 'setTimeout', 'setImmediate']) {
    const { status, stdout, stderr } = runSource(
      `(function dive() { try { dive(); } catch { ${start}(() => {}); } })(); console.log('ok');`,
      STACKS,
    );
    assert.deepEqual([status, stdout], [0, 'ok\n'], stderr);
  }
});

test('work that starts on a full stack is caught or runs, and later work is traced', () => {
  const { stdout, traces } = assertUnchanged(() => {
    const fs = require('node:fs');
    const { AsyncResource } = require('node:async_hooks');
    const emitter = new (require('node:events'))();
    const nothing = () => {};
    const errors = new Set();
    const starts = [
      () => fs.access('.', nothing),
      () => process.nextTick(nothing),
      () => queueMicrotask(nothing),
      () => Promise.resolve().then(nothing),
      () => new AsyncResource('resource').runInAsyncScope(nothing),
      () => emitter.once('event', nothing).emit('event'),
    ];
    function dive(start) {
      try {
        dive(start);
      } catch (error) {
        errors.add(error?.name);
        start();
      }
    }
    function diveWithEach() {
      for (const start of starts) start();
      for (const start of starts) dive(start);
    }
    diveWithEach();
    setTimeout(diveWithEach, 2);
    setTimeout(
      () =>
        fs.stat('.', function later() {
          console.log(...errors);
        }),
      2,
    );
  });
  assert.equal(stdout, 'RangeError\n');
  assert.equal([...traces.stacks.events()].find(({ name }) => name === 'later')?.kind, 'fs');
});

test('recursion that starts I/O at every level is caught, in a worker too', () => {
  const { stdout } = assertUnchanged(() => {
    const { isMainThread, Worker } = require('node:worker_threads');
    const fs = require('node:fs');
    const descend = () => fs.access('.', () => {}) ?? descend();
    try {
      descend();
    } catch (error) {
      fs.writeSync(1, `${error.name}\n`);
    }
    if (isMainThread) new Worker(__filename, { resourceLimits: { stackSizeMb: 1 } });
  });
  assert.equal(stdout, 'RangeError\nRangeError\n');
});

for (const [when, before] of [
  ['at once', ''],
  ['after the recorder has stopped', 'recorder.stop();'],
]) {
  test(`an async hook that is enabled ${when} works after vm timeouts`, () => {
    const calls = evaluate(`
      const recorder = require('looptrace').start({ detail: 'stacks' });
      const queue = () => process.nextTick(() => {});
      for (let i = 0; i < 30; i++) {
        try {
          require('node:vm').runInNewContext('for (;;) queue()', { queue }, { timeout: 1 });
        } catch {}
      }
      ${before}
      let calls = 0;
      const hook = require('node:async_hooks').createHook({ init: () => calls++ }).enable();
      queue();
      hook.disable();
      queue();
      console.log(calls);`);
    assert.equal(calls, 1);
  });
}

test('nested emits reach nine tenths of their depth, however `emit` is called', () => {
  const source = bodyOf(() => {
    const EventEmitter = require('node:events');
    function depthOf(emitter, emit = () => emitter.emit('next')) {
      let depth = 0;
      emitter.on('next', () => emit(depth++));
      try {
        emit();
      } catch {}
      return depth;
    }
    const [bound, mixed] = [new EventEmitter(), Object.assign({}, EventEmitter.prototype)];
    const depths = [new EventEmitter(), process, mixed].map((emitter) => depthOf(emitter));
    console.log(JSON.stringify([...depths, depthOf(bound, bound.emit.bind(bound, 'next'))]));
  });
  // Compiled frames are smaller, and when they take over varies.
  const untraced = evaluate(source, { flags: ['--max-opt=0'] });
  const traced = evaluate(source, { ...STACKS, flags: ['--max-opt=0', ...STACKS.flags] });
  for (const [index, depth] of traced.entries())
    assert(depth >= 0.9 * untraced[index], `${traced} against ${untraced}`);
});

test("RegExp's statics outlast console lines, source maps, starting and stopping", () => {
  const map = { version: 3, sources: ['app.ts'], names: [], mappings: 'AAAA' };
  const program = bodyOf(() => {
    const looptrace = require('looptrace');
    const names = ['input', '$`', '$&', "$'", '$1', '$2', '$3', '$9', '$+'];
    const changed = [];
    function check(name, action) {
      /(?<=(a)b)(c+)(x)?(?=.(e))/.test(`zab${'c'.repeat(1000)}def`);
      const before = names.map((each) => RegExp[each]);
      action();
      if (names.some((each, index) => RegExp[each] !== before[index])) changed.push(name);
    }
    let recorder;
    console.error('streams are set up');
    check('console', () => console.error('\x1b[31mred\x1b[0m'));
    check('a new line', () => setImmediate(() => {}));
    check('start', () => (recorder = looptrace.start({ dir: 'more', bufferSize: '1 MB' })));
    check('stop', () => recorder.stop());
    check('reading', () => recorder.stop().slice({ last: '1s' }).format());
    check('record', () => looptrace.record(() => {}, { timeout: '1s' }));
    console.log(JSON.stringify(changed));
  });
  const source = `${program}\n//# sourceMappingURL=data:application/json;base64,${btoa(JSON.stringify(map))}`;
  assert.deepEqual(
    evaluate(source, { ...STACKS, flags: ['--enable-source-maps', ...STACKS.flags] }),
    [],
  );
});

test('made-up event names do not grow the heap', () => {
  const program = () => {
    const emitter = new (require('node:events'))();
    const listener = () => {};
    function heapAfter(round) {
      for (let i = 0; i < 4000; i++) {
        const name = `${'reply:'.repeat(20)}${round}:${i}`;
        emitter.emit(name);
        emitter.on(name, listener).off(name, listener);
      }
      globalThis.gc();
      return process.memoryUsage().heapUsed;
    }
    const [, first, , last] = [0, 1, 2, 3].map(heapAfter);
    console.log(last - first);
  };
  const growth = evaluate(bodyOf(program), STACKS);
  assert(growth < 400_000, `${growth} bytes`);
});

test('a stream that is never idle does not grow the heap', () => {
  const program = () => {
    const stream = new (require('node:stream').Writable)({
      writev: (_chunks, done) => setImmediate(done),
    });
    const heap = [];
    let count = 0;
    function written() {
      if (++count % 50_000 === 0) {
        globalThis.gc();
        heap.push(process.memoryUsage().heapUsed);
      }
      if (count < 200_000) stream.write('x', written);
    }
    for (let i = 0; i < 200; i++) stream.write('x', written);
    process.on('exit', () => console.log(heap[3] - heap[1]));
  };
  const growth = evaluate(bodyOf(program), STACKS);
  assert(growth < 400_000, `${growth} bytes`);
});
