'use strict';
// Whatever is built on async hooks sees the same events, ids and contexts as it does untraced.

const assert = require('node:assert/strict');
const path = require('node:path');
const { describe, test } = require('node:test');
const { ROOT, evaluate } = require('../support/run');
const { DETAILS, assertUnchanged } = require('../support/twins');

/** Passes through each kind of deferral in turn, and calls `visit` in each. */
function tour(visit) {
  const deferrals = {
    tick: process.nextTick,
    microtask: queueMicrotask,
    reaction: (next) => Promise.resolve().then(next),
    await: async (next) => next(await null),
    immediate: setImmediate,
    timer: setTimeout,
    io: (next) => require('node:fs').stat('.', next),
  };
  const names = Object.keys(deferrals);
  return new Promise(function step(resolve) {
    const name = names.shift();
    if (name === undefined) return resolve();
    deferrals[name](function visitor() {
      visit(name);
      step(resolve);
    });
  });
}
const STOPS = ['tick', 'microtask', 'reaction', 'await', 'immediate', 'timer', 'io'];

test('AsyncLocalStorage carries each store through every deferral', () => {
  const { stdout } = assertUnchanged(`${tour}
    const storage = new (require('node:async_hooks').AsyncLocalStorage)();
    const seen = { a: [], b: [] };
    for (const store of ['a', 'b']) storage.run(store, tour, () => seen[store].push(storage.getStore()));
    process.on('exit', () => console.log(seen.a.join(''), seen.b.join(''), storage.getStore()));`);
  assert.equal(stdout, 'aaaaaaa bbbbbbb undefined\n');
});

test("OpenTelemetry's context manager keeps the active context", () => {
  const source = `${tour}
    const { context, ROOT_CONTEXT } = require('@opentelemetry/api');
    const { AsyncLocalStorageContextManager } = require('@opentelemetry/context-async-hooks');
    context.setGlobalContextManager(new AsyncLocalStorageContextManager().enable());
    const key = Symbol();
    const emitter = new (require('node:events'))();
    const seen = { a: [], b: [] };
    for (const value of ['a', 'b']) {
      const note = () => seen[value].push(context.active().getValue(key));
      context.with(ROOT_CONTEXT.setValue(key, value), tour, null, note);
    }
    context.bind(ROOT_CONTEXT.setValue(key, 'bound'), emitter).on('end', () => {
      console.log(seen.a.join(''), seen.b.join(''), context.active().getValue(key));
    });
    process.on('exit', () => emitter.emit('end'));`;
  const env = { NODE_PATH: path.join(ROOT, 'node_modules') };
  assert.equal(assertUnchanged(source, { env }).stdout, 'aaaaaaa bbbbbbb bound\n');
});

test('a domain catches what is thrown in every deferral', () => {
  const { stdout } = assertUnchanged(`${tour}
    const domain = require('node:domain').create();
    const caught = [];
    domain.on('error', (error) => caught.push(error.message));
    domain.run(tour, (name) => {
      process.nextTick(() => { throw new Error(name); });
    });
    domain.run(() => new (require('node:events'))()).emit('error', new Error('emitter'));
    process.on('exit', () => console.log(caught.join()));`);
  assert.deepEqual(stdout.trim().split(',').sort(), [...STOPS, 'emitter'].sort());
});

test('without a hook of its own, a program sees the same async ids and resources', () => {
  const { stdout } = assertUnchanged(`${tour}
    const hooks = require('node:async_hooks');
    tour((name) => console.log(
      name, hooks.executionAsyncId(), hooks.triggerAsyncId(), hooks.executionAsyncResource().constructor.name,
    ));`);
  assert.match(stdout, /^reaction 0 0 /m);
});

describe('a hook gets the same events and ids', () => {
  // Each step is followed by a tour. Untraced, `start` and `stop` do nothing.
  const play = (steps, detail) =>
    evaluate(`${tour}
      const { createHook, executionAsyncId, triggerAsyncId } = require('node:async_hooks');
      const looptrace = require('looptrace');
      const detail = ${JSON.stringify(detail)};
      const log = [];
      const types = new Map();
      const hook = createHook({
        init(id, type, trigger) { types.set(id, type); log.push(\`init \${type} \${id} \${trigger}\`); },
        before: (id) => log.push(\`before \${id}\`),
        after: (id) => log.push(\`after \${id}\`),
        promiseResolve: (id) => log.push(\`resolve \${id}\`),
      });
      let recorder;
      let visits = 0;
      const actions = {
        enable: () => hook.enable(),
        disable: () => hook.disable(),
        start() { recorder = detail && looptrace.start({ detail }); },
        stop() {
          for (const { name } of recorder?.stop().events() ?? []) visits += name === 'visitor';
        },
      };
      const steps = ${JSON.stringify(steps)};
      // Not a loop of \`await\`s: V8 gives one a promise of its own if any promise hook is on, and
      // a hook that is enabled while it is pending hears of that promise.
      (function next() {
        if (steps.length === 0) return;
        actions[steps.shift()]();
        tour((name) => log.push(\`\${name} \${executionAsyncId()} \${triggerAsyncId()}\`)).then(next);
      })();
      process.on('exit', () => console.log(JSON.stringify({ log, visits })));`);

  for (const steps of [
    ['enable', 'start', 'stop', 'disable'],
    ['enable', 'start', 'disable', 'enable', 'stop'],
    ['start', 'enable', 'disable', 'stop'],
    ['start', 'enable', 'stop', 'disable'],
  ]) {
    test(steps.join(', '), () => {
      const untraced = play(steps);
      assert.ok(untraced.log.some((line) => line.startsWith('init PROMISE')));
      for (const detail of DETAILS) {
        const { log, visits } = play(steps, detail);
        assert.deepEqual({ detail, log }, { detail, log: untraced.log });
        // An `await` is named for its own function.
        const tours = steps.indexOf('stop') - steps.indexOf('start');
        assert.equal(visits, detail === 'drains' ? 0 : tours * (STOPS.length - 1), detail);
      }
    });
  }
});
