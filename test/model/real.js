'use strict';
// Runs a generated program on this thread's real loop, which must have nothing else to do.

const { pbkdf2 } = require('node:crypto');
const fs = require('node:fs');
const path = require('node:path');
const vm = require('node:vm');
const looptrace = require('../..');
const { PARAMETERS } = require('./generate');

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

/** Resolves with the labels in their order, and with the trace if `detail` is given. */
function runReal({ source, labels }, { detail, delays } = {}) {
  const filename = path.resolve('generated.js');
  const main = vm.compileFunction(source, PARAMETERS, { filename });
  const order = [];
  return new Promise((resolve) => {
    let recorder;
    const globals = {
      setTimeout,
      setImmediate,
      queueMicrotask,
      Promise,
      nextTick: process.nextTick,
      io: delays?.io ?? ((fn) => fs.stat(__filename, fn)),
      call: (fn) => fn(),
      mark(label) {
        looptrace.mark(label);
        delays?.inCode();
        if (order.push(label) === labels.length)
          setImmediate(() => resolve({ order, trace: recorder?.stop() }));
      },
    };
    setImmediate(() => {
      recorder = detail && looptrace.start({ detail, bufferSize: '256KiB' });
      setImmediate(() => main(...PARAMETERS.map((name) => globals[name])));
    });
  });
}

module.exports = { delaysFrom, runReal };
