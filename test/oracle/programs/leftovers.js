'use strict';
// Fails unless Node's own objects are as they were once the last of two recorders has stopped.

const assert = require('node:assert/strict');
const { createHook } = require('node:async_hooks');
const EventEmitter = require('node:events');
const { internalBinding } = require('internal/test/binding');
const { shared } = require('../../../lib/runtime/native');
const { sayEverywhere } = require('./spots');

const { activeHandles, start } = globalThis.witness;
const { async_hook_fields: fields, constants } = internalBinding('async_wrap');
const WATCHED = [
  globalThis,
  process,
  console,
  Promise,
  Promise.prototype,
  Error,
  EventEmitter.prototype,
  Object.getPrototypeOf(process),
  Object.getPrototypeOf(createHook({})),
  require('internal/linkedlist'),
  require('internal/timers').immediateQueue,
];

const functionsOf = (object) =>
  Object.entries(Object.getOwnPropertyDescriptors(object))
    .map(([key, { value, get }]) => [key, get ?? value])
    .filter(([, value]) => typeof value === 'function');

const state = () => ({
  functions: WATCHED.map(functionsOf),
  prototypes: WATCHED.map((object) => Object.getPrototypeOf(object)),
  hookCounts: ['kInit', 'kBefore', 'kAfter', 'kTotals'].map((name) => fields[constants[name]]),
  promiseHooks: internalBinding('async_wrap').getPromiseHooks(),
  listeners: process.eventNames().map((name) => [name, process.listenerCount(name)]),
  handles: activeHandles(),
});

function assertSame(after, before) {
  const { prototypes, ...rest } = after;
  for (const key in rest) assert.deepEqual(after[key], before[key], key);
  assert(prototypes.every((prototype, index) => prototype === before.prototypes[index]));
}

setImmediate(() => {
  const before = state();
  const recordings = [start({ console: true }), start({ detail: 'tasks', stall: 60_000 })];
  sayEverywhere('both record', () =>
    setImmediate(() => {
      for (const recording of recordings) recording.stop();
      setImmediate(() => {
        assertSame(state(), before);
        // The tick queue's hooks and V8's can be seen only by what they count.
        const counters = [...shared.slots];
        sayEverywhere('none records', () => assert.deepEqual([...shared.slots], counters));
      });
    }),
  );
});
