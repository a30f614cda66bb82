'use strict';
// Places stay true in programs that throw, drain by hand, or start and stop recorders at random.
// TANGLES=50 tries that many seeds for each.

const assert = require('node:assert/strict');
const { describe, it } = require('node:test');
const { imitating } = require('../imitations');
const { DETAILS, needsOracle, verifySource, verifyTangle } = require('../oracle');

const MISCHIEF = {
  'every kind of callback is mixed': [],
  'recording stops and starts again in the middle of callbacks and drains': ['restart'],
  'recorders of different detail overlap': ['overlap', 'snapshot'],
  'callbacks, ticks and microtasks throw': ['throw'],
  'rejections go unhandled': ['reject'],
  'process._tickCallback() drains the queues by hand': ['tickCallback'],
  'async hooks and AsyncLocalStorage come and go': ['hooks', 'storage'],
  'scripts run and garbage is collected': ['script', 'gc'],
  'much of that happens at once': ['restart', 'overlap', 'throw', 'reject', 'hooks', 'storage'],
};

const drainsOf = async (...args) => (await verifySource(...args)).drains.join(' ');

for (const detail of DETAILS) {
  describe(`places at ${detail} detail are true when`, needsOracle, () => {
    for (const [what, mischief] of Object.entries(MISCHIEF))
      it(what, () => verifyTangle({ detail, mischief }));

    it('a timer comes due just after the probes have found none near', async () => {
      const source = `
        witness.start();
        let left = 40;
        (function spin() { if (left > 0) setImmediate(spin); })();
        (function wait() {
          witness.say('timer ' + left);
          if (--left > 0) setTimeout(wait, 3 + (left % 23));
        })();
        process.on('beforeExit', () => witness.say('the end'));`;
      await verifySource(source, { detail }, { env: imitating('leaping-clock') });
    });

    it('nextTick was captured before recording, and ticks were waiting', async () => {
      const source = `
        const { nextTick } = process;
        nextTick(witness.say, 'queued before');
        witness.start();
        nextTick(witness.say, 'queued after');`;
      assert.equal(await drainsOf(source, { detail }), 'ticks:2');
    });

    it('fake timers have replaced nextTick, before recording or during it', async () => {
      const source = `
        const real = { nextTick: process.nextTick, setImmediate, queueMicrotask };
        const faked = [];
        const fake = (fn) => faked.push(fn);
        process.nextTick = fake;
        witness.start();
        Object.assign(globalThis, { setImmediate: fake, setTimeout: fake, queueMicrotask: fake });
        real.setImmediate(() => {
          process.nextTick(() => witness.say('fake tick'));
          queueMicrotask(() => witness.say('fake microtask'));
          real.nextTick(() => witness.say('real tick'));
          real.queueMicrotask(() => witness.say('real microtask'));
          for (const fn of faked) fn();
        });`;
      assert.equal(await drainsOf(source, { detail }), 'ticks:1 microtasks:1');
    });

    it('a vm context has a microtask queue of its own', async () => {
      const source = `
        const vm = require('node:vm');
        const sandbox = vm.createContext({ say: witness.say }, { microtaskMode: 'afterEvaluate' });
        function evaluate(from) {
          vm.runInContext(
            \`say('script'); Promise.resolve().then(() => say('own', { queue: 'microtask', isOwnQueue: true }))\`,
            sandbox,
          );
          witness.say(from);
        }
        witness.start();
        setImmediate(() => {
          queueMicrotask(() => evaluate('microtask'));
          process.nextTick(evaluate, 'tick');
          evaluate('immediate');
        });`;
      assert.equal(await drainsOf(source, { detail }), 'ticks:1 microtasks:1');
    });

    it('a task of V8, which calls no callback, leaves a timer due', () =>
      verifySource(
        `const cell = new Int32Array(new SharedArrayBuffer(4));
        const keepAlive = setInterval(() => {}, 1000);
        witness.start();
        Atomics.waitAsync(cell, 0, 0, 20).value.then(() => {
          setTimeout(() => witness.say('due', void clearInterval(keepAlive)));
          Atomics.wait(cell, 0, 0, 5);
          // Setting a timer moves the loop's clock on.
          setTimeout(() => {});
        });`,
        { detail },
      ));

    it('workers record beside the main thread', () =>
      verifyTangle({ detail, mischief: ['restart', 'overlap', 'reject'], workers: 2, rounds: 3 }));
  });
}
