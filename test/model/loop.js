'use strict';
// The rules of docs/the-loop.md as a program: three phases, and after each callback "all ticks, all
// microtasks" until both queues are empty. What the rules leave open, which is when a timer is due
// and when I/O is complete, is up to a schedule.

const EventEmitter = require('node:events');
const { PARAMETERS } = require('./generate');
const { promisesOn } = require('./promise');

class Loop {
  /** Each mark, as `{ label, phase, queue }`. */
  marks = [];
  /** The label of each mark, and of each step, which names a callback that has no mark. */
  steps = [];
  /** Each drain that held a mark, as in `ticks:2`. */
  drains = [];
  #timersByDelay = new Map();
  #io = [];
  #immediates = [];
  #queues = { tick: [], microtask: [] };
  #phase = null;
  #queue = null;
  #schedule;

  constructor(schedule) {
    this.#schedule = schedule;
  }

  #drain(queue) {
    const marksBefore = this.marks.length;
    let count = 0;
    this.#queue = queue;
    for (; this.#queues[queue].length > 0; count++) this.#queues[queue].shift()();
    this.#queue = null;
    if (this.marks.length > marksBefore) this.drains.push(`${queue}s:${count}`);
  }

  #call(fn) {
    fn();
    do {
      this.#drain('tick');
      this.#drain('microtask');
    } while (this.#queues.tick.length > 0);
  }

  #runTimers() {
    this.#phase = 'timers';
    for (let armed; ; ) {
      // With no immediate waiting, nothing would show that the loop had gone round in between.
      if (armed === undefined || this.#immediates.length === 0)
        armed = new Set([...this.#timersByDelay.values()].flat());
      const firsts = [...this.#timersByDelay.values()].flatMap((list) => list[0] ?? []);
      const timer = this.#schedule.pick(
        firsts.filter((first) => armed.has(first)),
        this.steps,
      );
      if (timer === undefined) return;
      this.#call(this.#timersByDelay.get(timer.delay).shift().fn);
    }
  }

  #poll() {
    this.#phase = 'poll';
    for (;;) {
      const request = this.#schedule.pick(this.#io, this.steps);
      if (request === undefined) return;
      this.#io.splice(this.#io.indexOf(request), 1);
      this.#call(request.fn);
    }
  }

  #check() {
    this.#phase = 'check';
    for (const fn of this.#immediates.splice(0)) this.#call(fn);
  }

  /** The program's runner keeps the loop alive, so `unref` changes nothing. */
  #setTimeout(fn, milliseconds) {
    const delay = Math.max(milliseconds, 1);
    if (!this.#timersByDelay.has(delay)) this.#timersByDelay.set(delay, []);
    const list = this.#timersByDelay.get(delay);
    let entry;
    let isCleared = false;
    const disarm = () => list.includes(entry) && list.splice(list.indexOf(entry), 1);
    const timer = {
      ref: () => timer,
      unref: () => timer,
      refresh: () => {
        disarm();
        entry = { fn, delay, due: this.#schedule.dueIn?.(delay) };
        if (!isCleared) list.push(entry);
        return timer;
      },
      close() {
        disarm();
        isCleared = true;
      },
    };
    return timer.refresh();
  }

  #isAlive() {
    const lists = [this.#io, this.#immediates, ...this.#timersByDelay.values()];
    return lists.some((list) => list.length > 0);
  }

  /** Runs `source` as an immediate, and then the loop. */
  run(source) {
    const queueMicrotask = (fn) => this.#queues.microtask.push(fn);
    const globals = {
      ...promisesOn(queueMicrotask),
      queueMicrotask,
      nextTick: (fn) => this.#queues.tick.push(fn),
      setImmediate: (fn) => this.#immediates.push(fn),
      io: (fn) => this.#io.push({ fn, due: this.#schedule.dueIn?.() }),
      setTimeout: (fn, milliseconds) => this.#setTimeout(fn, milliseconds),
      clearTimeout: (timer) => timer.close(),
      // An emitter queues nothing, so the real one serves.
      EventEmitter,
      step: (label) => this.steps.push(label),
      mark: (label) => {
        this.steps.push(label);
        this.marks.push({ label, phase: this.#phase, queue: this.#queue });
        this.#schedule.work?.();
      },
    };
    const body = source.replaceAll('async function', 'function*').replaceAll('await ', 'yield ');
    const main = new Function(...PARAMETERS, body);
    this.#immediates.push(() => main(...PARAMETERS.map((name) => globals[name])));

    this.#check();
    while (this.#isAlive()) {
      const stepsBefore = this.steps.length;
      this.#runTimers();
      this.#poll();
      this.#check();
      if (this.steps.length === stepsBefore && !this.#schedule.sleep()) break;
    }
    return this;
  }
}

/** A virtual clock, on which code and I/O each take a random time. */
function virtualClock(random) {
  const scale = random.pick([0.01, 1, 8]);
  let now = 0;
  return {
    dueIn: (delay = random.fraction() ** 2 * 10) => now + delay,
    work() {
      now += random.fraction() ** 3 * scale;
    },
    pick: (waiting) => waiting.filter(({ due }) => due <= now).sort((a, b) => a.due - b.due)[0],
    sleep() {
      now += 0.25;
      return true;
    },
  };
}

/**
 * Settles each race as a real run did, where the rules allow it. If they forbid that run's order,
 * the model comes out with another.
 */
function asObserved(steps) {
  return {
    pick: (waiting, taken) => waiting.find(({ fn }) => fn.name === steps[taken.length]),
    sleep: () => false,
  };
}

const runModel = (source, schedule) => new Loop(schedule).run(source);

module.exports = { asObserved, runModel, virtualClock };
