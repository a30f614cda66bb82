'use strict';
// Ticks, seen at the queue itself. Node calls `shift` before each tick and once more to find the
// queue empty, however `nextTick` was reached, and no frame of ours stays under the tick.

const { native, shared, Code, Slot } = require('../runtime/native');
const { overrideMethods } = require('./patch');

const { slots } = shared;
const { ticksQueued: QUEUED, ticksRun: RUN, tickState: STATE } = Slot;
const { beginTicks, queueTick, runTick } = native;

const { TICKS_RUNNING: RUNNING, TICKS_EXHAUSTED: EXHAUSTED } = Code;

/** @typedef {{ callback: unknown }} Tick */

/** @param {import('../runtime/addon').Untyped} queue */
function lengthOf(queue) {
  let length = 0;
  for (let part = queue.tail; part !== null; part = part.next) {
    length += (part.top - part.bottom + part.list.length) % part.list.length;
  }
  return length;
}

/** @type {import('.').MakePatch} */
function countTicks({ tickQueue }) {
  const counting = overrideMethods(tickQueue, (inherited) => ({
    __proto__: inherited,
    /** @param {Tick} tick */
    push(tick) {
      inherited.push.call(this, tick);
      slots[QUEUED]++;
    },
    shift() {
      const tick = inherited.shift.call(this);
      if (tick === null) {
        slots[STATE] = EXHAUSTED;
      } else {
        slots[RUN]++;
        if (slots[STATE] !== RUNNING) beginTicks();
      }
      return tick;
    },
  }));
  return {
    apply() {
      slots[QUEUED] = slots[RUN] + lengthOf(tickQueue);
      counting.apply();
    },
    revert: counting.revert,
  };
}

/** @type {import('.').MakePatch} */
function followTicks({ tickQueue }) {
  return overrideMethods(tickQueue, (inherited) => ({
    __proto__: inherited,
    /** @param {Tick} tick */
    push(tick) {
      inherited.push.call(this, tick);
      queueTick();
    },
    shift() {
      const tick = inherited.shift.call(this);
      if (tick !== null) runTick(tick.callback);
      return tick;
    },
  }));
}

module.exports = { countTicks, followTicks };
