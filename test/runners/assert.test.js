'use strict';

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { before, describe, it } = require('node:test');
const { mark, record, start } = require('../..');
const {
  assertGuaranteed,
  assertOrder,
  assertRanIn,
  assertSameDrain,
} = require('../../lib/runners/assert');

/** @param {RegExp} message */
const failing = (message) => ({ name: 'AssertionError', code: 'ERR_ASSERTION', message });

describe('looptrace/assert', () => {
  let trace;
  before(async () => {
    trace = await record(() => {
      setImmediate(() => {
        Promise.resolve().then(function first() {
          mark('promise');
          process.nextTick(() => mark('late tick'));
        });
        queueMicrotask(() => mark('microtask'));
        process.nextTick(() => mark('tick'));
        process.nextTick(() => mark('other tick'));
        mark('sync');
        mark('sync too');
      });
      fs.stat('.', () => mark('stat'));
      setTimeout(() => mark('timer'), 20);
    });
  });

  it('checks an order, and explains another', () => {
    assertOrder(trace, 'sync', 'tick', 'promise', 'late tick');
    assertOrder(trace, ['sync', 'sync too']);
    assert.throws(() => assertOrder(trace, 'sync', 'promise', 'tick'), {
      ...failing(/^Expected "promise" to run before "tick"/),
      explanation: trace.why('promise', 'tick').explanation,
      actual: ['sync', 'tick', 'promise'],
    });
    assert.throws(
      () => assertOrder(trace, 'sync too', 'sync'),
      failing(/order in which it is written/),
    );
  });

  it('tells a guaranteed order from a race that happened to pass', () => {
    assertGuaranteed(trace, 'sync', 'tick', 'promise', 'microtask', 'late tick');
    const { first, explanation } = trace.why('stat', 'timer');
    const order = first === 'stat' ? ['stat', 'timer'] : ['timer', 'stat'];
    assertOrder(trace, order);
    assert.throws(() => assertGuaranteed(trace, order), {
      ...failing(/that is a race/),
      verdict: 'race',
      explanation,
    });
    assert.throws(() => assertGuaranteed(trace, 'promise', 'tick'), failing(/tick queue before/));
  });

  it('checks that marks share a drain, and not just a queue', () => {
    assertSameDrain(trace, 'other tick', 'tick');
    assertSameDrain(trace, 'promise', 'microtask');
    assert.throws(
      () => assertSameDrain(trace, 'tick', 'late tick'),
      failing(/share a drain.*\n.*ran before/),
    );
    assert.throws(() => assertSameDrain(trace, 'tick', 'promise'), failing(/in a microtask drain/));
    assert.throws(() => assertSameDrain(trace, 'sync', 'sync too'), failing(/in no drain/));
  });

  it('checks a phase and a queue', () => {
    assertRanIn(trace, 'tick', 'check', 'tick');
    assertRanIn(trace, 'stat', 'poll');
    assertRanIn(trace, 'timer', 'callback');
    assert.throws(
      () => assertRanIn(trace, 'promise', 'timers'),
      failing(/, check, .*\n.*reaction first.*\n.*the immediate/),
    );
    assert.throws(
      () => assertRanIn(trace, 'tick', 'check', 'microtask'),
      failing(/in a tick drain/),
    );
  });

  it('fails for a mark that has not run, and lists those that have', () => {
    assert.throws(
      () => assertOrder(trace, 'tick', 'promse'),
      failing(/no mark "promse".*"promise"/),
    );
  });

  it('reads a recorder that goes on recording', () => {
    const recorder = start({ detail: 'tasks' });
    mark('a');
    mark('b');
    assertGuaranteed(recorder, 'a', 'b');
    mark('a');
    assertOrder(recorder, 'b', 'a');
    recorder.stop();
  });

  it('refuses a call that could not fail, or that it cannot answer', () => {
    const refusal = (message) => ({ name: 'TypeError', message });
    assert.throws(() => assertOrder(trace, 'tick'), refusal(/two labels/));
    assert.throws(() => assertOrder(trace, 'tick', 'tick'), refusal(/twice/));
    assert.throws(() => assertRanIn(trace, 'tick'), refusal(/one of timers/));
    assert.throws(() => assertRanIn(trace, 'tick', 'nextTick'), refusal(/not 'nextTick'/));
    assert.throws(() => assertOrder({}, 'a', 'b'), refusal(/expected a trace/));
    assert.throws(() => assertOrder('a', 'b'), refusal(/switch on the adapter/));
  });
});
