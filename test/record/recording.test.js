'use strict';
// What a recording holds besides places, and what it leaves behind.

const assert = require('node:assert/strict');
const { describe, it } = require('node:test');
const { DETAILS, needsOracle, observe, program, verify, verifySource } = require('../oracle');
const { evaluate, scratch } = require('../support/run');

for (const detail of DETAILS) {
  const START = `
    const looptrace = require('looptrace');
    const recorder = looptrace.start({ detail: '${detail}' });
    const print = (value) => console.log(JSON.stringify(value));`;

  describe(`a recording at ${detail} detail`, () => {
    it('has every round of the circle, and the empty drains between two immediates', () => {
      const drains = evaluate(`${START}
        setImmediate(() => {
          looptrace.mark('from');
          let rounds = 3;
          (function round() {
            for (let i = 0; i < rounds; i++) process.nextTick(() => {});
            if (rounds-- > 1) process.nextTick(queueMicrotask, round);
          })();
        });
        setImmediate(() => {});
        setImmediate(() => {
          const events = [...recorder.stop().events()].filter(({ type }) => !/task$|gc/.test(type));
          const from = events.findIndex(({ name }) => name === 'from');
          print(events.slice(from + 1).map(({ type, count }) => type + (count ?? '')).join(' '));
        });`);
      const circle = 'ticks4 microtasks1 ticks3 microtasks1 ticks1 microtasks0';
      assert.equal(drains, `${circle} callback ticks0 microtasks0 callback`);
    });

    it('says which drain a throwing tick aborted, and counts the rest where it ran', () => {
      const drains = evaluate(`${START}
        process.on('uncaughtException', () => {});
        setImmediate(() => {
          process.nextTick(() => {});
          process.nextTick(() => { throw new Error('thrown'); });
          for (let i = 0; i < 3; i++) process.nextTick(() => {});
        });
        process.on('exit', () => {
          const drains = [...recorder.stop().events()].filter((e) => e.type === 'ticks' && e.count);
          print(drains.map(({ count, aborted }) => [count, aborted ?? false]));
        });`);
      assert.deepEqual(drains, [
        [2, true],
        [3, false],
      ]);
    });

    it('has each collection, inside the code that it paused', () => {
      const pauses = evaluate(
        `${START}
        setImmediate(() => process.nextTick(() => {
          looptrace.mark('before');
          gc({ type: 'minor' });
          gc();
          looptrace.mark('after');
          const events = [...recorder.stop().events()];
          print(events.slice(events.findIndex(({ name }) => name === 'before')));
        }));`,
        { flags: ['--expose-gc'] },
      );
      assert.match(pauses.map(({ name }) => name).join(' '), /^before (minor )+major after$/);
      pauses.slice(1).forEach((event, index) => {
        assert.equal(event.depth, pauses[0].depth);
        assert(event.start >= pauses[index].end && event.end >= event.start);
      });
    });

    it('counts exactly what a small ring overwrote', () => {
      const snapshots = evaluate(
        `${START}
        const { faultsOfShape } = require(${JSON.stringify(require.resolve('../oracle/shape'))});
        const small = looptrace.start({ detail: '${detail}', bufferSize: '16KiB' });
        const size = (events) => events.reduce((sum, e) => sum + (e.type === 'task' ? e.count : 1), 0);
        const snapshots = [];
        looptrace.mark('both record');
        (function turn(count) {
          for (let i = 0; i < count % 20; i++) process.nextTick(looptrace.mark, 'tick ' + count);
          for (let i = 0; i < count % 30; i++) Promise.resolve().then(() => {});
          if (count % 300 === 0) queueMicrotask(() => compare(count));
          if (count < 1200) setImmediate(turn, count + 1);
        })(1);
        function compare(count) {
          looptrace.mark('end');
          const traces = [small.snapshot(), recorder.snapshot()];
          const [part, whole] = traces.map((trace) => [...trace.events()]);
          const at = (events, name) => events.findLastIndex((event) => event.name === name);
          snapshots.push({
            dropped: traces.map((trace) => trace.dropped),
            kept: size(part.slice(0, at(part, 'end'))),
            // Both rings begin inside the script, and so with its phase and its callback.
            total: 2 + size(whole.slice(at(whole, 'both record'), at(whole, 'end'))),
            leading: part.findIndex((event, index) => event.depth !== index),
            faults: traces.flatMap(faultsOfShape),
          });
        }
        process.on('exit', () => print(snapshots));`,
        // A collection while the small ring starts would be in one count and not in the other.
        { flags: ['--min-semi-space-size=16'] },
      );
      assert.equal(snapshots.length, 4);
      for (const { dropped, kept, total, leading, faults } of snapshots) {
        assert.deepEqual(faults, []);
        assert(dropped[0] > 0 && dropped[1] === 0);
        // The spans that were open where the loss ends lost their first record, and are still shown.
        const countedTwice = kept + dropped[0] - total;
        assert(countedTwice >= 1 && countedTwice <= leading, `${kept} + ${dropped[0]} of ${total}`);
      }
    });
  });

  describe(`under the stack oracle, a recording at ${detail} detail`, needsOracle, () => {
    it('has true places in what is left of a small ring', () =>
      verifySource(
        `const { sayEverywhere } = require(${JSON.stringify(program('spots.js'))});
        const recording = witness.start({ bufferSize: '16KiB' });
        (function round(count) {
          if (count % 25 === 0) recording.snapshot();
          if (count < 200) sayEverywhere('round ' + count, () => round(count + 1));
          else if (recording.stop().dropped === 0) process.exitCode = 1;
        })(0);`,
        { detail },
      ));

    it('lets a process that waits on one timer sleep as it does untraced, and exit', async () => {
      const wait = `
        witness.start();
        setTimeout(() => witness.say('awake'), 500);
        process.on('exit', () => witness.say('exit'));`;
      // V8 wakes the loop with a task when the young generation is nearly full, and with another,
      // for its memory reducer, once the old one has grown. Loading the tracer can tip either over.
      const flags = ['--no-minor-gc-task', '--no-memory-reducer'];
      const iterations = ({ readings }) => readings.map(({ loopCount }) => loopCount);
      // The kernel may end any one sleep early, which costs either kind of run an iteration.
      let counts;
      for (let attempts = 5; attempts > 0 && !counts?.areEqual; attempts--) {
        const [traced, untraced] = await Promise.all([
          verifySource(wait, { detail }, { flags }).then(iterations),
          observe([...flags, 'app.js'], {}, { cwd: scratch({ 'app.js': wait }) }).then(iterations),
        ]);
        counts = { traced, untraced, areEqual: String(traced) === String(untraced) };
      }
      assert.deepEqual(counts.traced, counts.untraced);
    });

    it('leaves no hook behind after the last stop', () =>
      verify(['--expose-internals', '--no-warnings', program('leftovers.js')], { detail }));
  });
}
