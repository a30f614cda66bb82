'use strict';
// Pairs of marks whose verdict rests on a fact that only an internal gives.

const fs = require('node:fs');
const { EventEmitter } = require('node:events');
const { PassThrough, Readable, pipeline } = require('node:stream');
const { mark } = require('../../marks');

/**
 * @typedef {object} Order
 * @property {string} name
 * @property {RegExp} answer what `why` has to say
 * @property {(a: () => void, b: () => void) => unknown} start runs `a` and then `b`
 */

/** @param {() => void} callback */
const io = (callback) => fs.access('.', callback);

/** @param {() => void} [first] */
const promised = (first) => new Promise((resolve) => io(() => resolve(first?.())));

/** @type {Order[]} */
const ORDERS = [
  {
    name: 'a combinator',
    answer: /guaranteed/,
    start: (a, b) => Promise.all([promised(a), promised(), (async () => promised())()]).then(b),
  },
  {
    name: 'a shared resolver',
    answer: /has a resolver/,
    start: (a, b) =>
      new Promise((resolve) => {
        const timer = setTimeout(resolve, 60_000);
        io(() => resolve([a(), clearTimeout(timer)]));
      }).then(b),
  },
  {
    name: 'a stream that is iterated',
    answer: /turns of a loop/,
    async start(a, b) {
      const stream = new PassThrough({ objectMode: true });
      const marks = [a, b];
      for (const _ of marks) io(() => stream.write(0));
      for await (const _ of stream) if (marks.shift()?.() ?? marks.length === 0) break;
    },
  },
  {
    name: 'a refreshed timer',
    answer: /refresh/,
    start: (a, b) => [setTimeout(a, 1).refresh(), setTimeout(b, 1)],
  },
  {
    name: 'a listener',
    answer: /whoever emits/,
    start(a, b) {
      const emitter = new EventEmitter().once('go', b);
      for (const _ of [1, 2]) io(() => emitter.emit('go', emitter.listenerCount('go') > 0 && a()));
    },
  },
  {
    name: 'two writes',
    answer: /writes to one stream/,
    start(a, b) {
      const stream = new PassThrough().resume();
      stream.write('1', a);
      io(() => stream.write('2', b));
      io(() => {});
    },
  },
  {
    name: 'a pipeline',
    answer: /guaranteed/,
    start: (a, b) => [
      pipeline(Readable.from(['1']).on('end', a), new PassThrough().resume(), b),
      io(() => {}),
    ],
  },
];

/**
 * @param {Order} order
 * @param {() => void} done
 */
function runOrder({ name, start }, done) {
  start(
    () => mark(`first of ${name}`),
    () => {
      mark(`second of ${name}`);
      done();
    },
  );
}

module.exports = { ORDERS, runOrder };
