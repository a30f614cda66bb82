'use strict';
// Runs a generated program on this thread's real loop, which must have nothing else to do.
// The program and the helpers that it calls are files of the user's as far as the tracer can tell.

const { pbkdf2 } = require('node:crypto');
const { EventEmitter, once } = require('node:events');
const fs = require('node:fs');
const path = require('node:path');
const { PassThrough, Readable, Writable } = require('node:stream');
const vm = require('node:vm');
const looptrace = require('../..');
const { PARAMETERS } = require('./generate');

const TIME_LIMIT = 20_000;

const sleeper = new Int32Array(new SharedArrayBuffer(4));
const nothing = () => {};

/** What makes races go the other way: slow code, slow I/O, and older timers of the same delays. */
function delaysFrom(random) {
  return {
    inCode() {
      if (random.chance(0.2)) Atomics.wait(sleeper, 0, 0, random.fraction() * 4);
      if (random.chance(0.1)) setTimeout(nothing, 1 + random.below(4));
    },
    io(fn) {
      if (random.chance(0.5)) fs.stat(__filename, fn);
      else pbkdf2('', '', 1 + random.below(8000), 8, 'sha1', fn);
    },
  };
}

/**
 * Resolves with the marks in their `order`, with `steps` as the model has them, and with the
 * `trace` if `detail` is given. It rejects if a mark never comes.
 */
function runReal({ source, labels }, { detail, delays } = {}) {
  const filename = path.resolve('generated.js');
  const main = vm.compileFunction(source, PARAMETERS, { filename });
  const order = [];
  const steps = [];
  return new Promise((resolve, reject) => {
    let recorder;
    const finish = () => {
      const trace = recorder?.stop();
      clearTimeout(deadline);
      resolve({ order, steps, detail, trace });
    };
    const giveUp = () => reject(new Error(`only ${order} ran of\n${source}`));
    // It also keeps the loop alive for the program's unreferenced timers.
    const deadline = setTimeout(giveUp, TIME_LIMIT);
    const globals = {
      setTimeout,
      clearTimeout,
      setImmediate,
      queueMicrotask,
      Promise,
      EventEmitter,
      once,
      Readable,
      PassThrough,
      Writable,
      nextTick: process.nextTick,
      io: delays?.io ?? ((fn) => fs.stat(__filename, fn)),
      call: (fn) => fn(),
      step: (label) => steps.push(label),
      mark(label) {
        looptrace.mark(label);
        delays?.inCode();
        steps.push(label);
        if (order.push(label) === labels.length) setImmediate(finish);
      },
    };
    setImmediate(() => {
      recorder = detail && looptrace.start({ detail, bufferSize: '256KiB' });
      setImmediate(() => main(...PARAMETERS.map((name) => globals[name])));
    });
  });
}

module.exports = { delaysFrom, runReal };
