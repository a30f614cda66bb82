'use strict';
// Small programs whose timeline has certain words only if an internal is as expected.

const { spawn } = require('node:child_process');
const { EventEmitter, once } = require('node:events');
const path = require('node:path');
const { mark } = require('../../marks');

const HOOKS = path.join(__dirname, '../../hooks/');

/**
 * @typedef {object} Program
 * @property {string} name
 * @property {RegExp} words
 * @property {(stop: () => void) => unknown} run calls `stop` where the trace is to end
 */

/** @param {() => unknown} reject */
async function leaveUnhandled(reject) {
  reject();
  await once(process, 'unhandledRejection');
}

/** @type {Program[]} */
const PROGRAMS = [
  {
    name: 'the start of a function',
    words: /the await in waiter .* waits on the call of callee/,
    run(stop) {
      const callee = async () => await new Promise(() => {});
      const waiter = async () => await callee();
      waiter();
      stop();
    },
  },
  {
    name: 'the place of a rejection',
    words: /rejected at .*timelines\.js[\s\S]*rejected with the error of .*timelines\.js/,
    async run(stop) {
      const error = new Error();
      await leaveUnhandled(() => Promise.reject(error));
      await leaveUnhandled(async () => {
        throw error;
      });
      stop();
    },
  },
  {
    name: 'stand-ins with no frame',
    words: /> 0 frames of hooks/,
    run(stop) {
      const countFrames = () => String(new Error().stack).split(HOOKS).length - 1;
      new EventEmitter().on('go', () => mark(`${countFrames()} frames of hooks`)).emit('go');
      stop();
    },
  },
  {
    name: 'the body of a module',
    words: /top level of module\.mjs/,
    run: (stop) => import('./module.mjs').then(stop),
  },
  {
    name: 'a child process',
    words: /the child process \S.* \(spawned at /,
    async run(stop) {
      const child = spawn(process.execPath, ['--version']);
      stop();
      await once(child, 'close');
    },
  },
  {
    name: 'a chunk for zlib',
    words: /the zlib request .* keeps the loop alive/,
    run(stop) {
      require('node:zlib').gzip('text', () => {});
      stop();
    },
  },
  {
    name: 'a write to stdout',
    words: /> written/,
    run(stop) {
      process.stdout.write('written\n');
      stop();
    },
  },
  {
    // No other may follow, since a thread's first ending stands.
    name: 'an exit',
    words: /ended: process\.exit\(7\) at .*timelines\.js/,
    run(stop) {
      process.exit(7);
      stop();
    },
  },
];

/**
 * @param {Program} program
 * @returns {Promise<import('../proof').Check>}
 */
async function checkTimeline({ name, words, run }) {
  const exit = Reflect.get(process, 'reallyExit');
  Reflect.set(process, 'reallyExit', () => {});
  const recorder = require('../../recorder').startRecorder({ detail: 'stacks', console: true });
  let timeline = '';
  await new Promise((done) => {
    const stop = () => {
      timeline = recorder.stop().format();
    };
    setImmediate(() => done(run(stop)));
  });
  Reflect.set(process, 'reallyExit', exit);
  return { name, fault: words.test(timeline) ? undefined : `its timeline lacks ${words}` };
}

module.exports = { PROGRAMS, checkTimeline };
