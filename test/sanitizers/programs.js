'use strict';
// A spread of things that Node programs do, to be run under the preload.
//
//   node -r looptrace/register programs.js NAME...

const { EventEmitter, once } = require('node:events');
const fs = require('node:fs');
const { setImmediate: immediate, setTimeout: sleep } = require('node:timers/promises');
const { promisify } = require('node:util');
const { diff, load, mark, record, start, where } = require('../..');

function block(ms) {
  for (const end = performance.now() + ms; performance.now() < end; ) where();
}

const PROGRAMS = {
  async queues() {
    process.nextTick(mark, 'tick');
    queueMicrotask(() => mark('microtask'));
    clearTimeout(setTimeout(mark, 1, 'never'));
    for (let i = 0; i < 30; i++) await null;
    await Promise.all([immediate(), Promise.race([sleep(1), new Promise(() => {})])]);
    mark('é'.repeat(600));
    globalThis.gc();
  },

  async errors() {
    process.once('uncaughtException', () => mark('caught'));
    process.nextTick(() => {
      throw new Error('on purpose');
    });
    process.once('unhandledRejection', () => mark('unhandled'));
    const rejected = Promise.reject(new Error('on purpose'));
    const emitter = new EventEmitter();
    emitter.emit('early');
    await immediate();
    emitter.on('early', mark);
    await rejected.catch(() => {});
  },

  async io() {
    const server = require('node:http').createServer((_, response) => response.end('hello'));
    await once(server.listen(0, '127.0.0.1'), 'listening');
    const { port } = server.address();
    const [response] = await once(
      require('node:http').get({ host: '127.0.0.1', port, agent: false }),
      'response',
    );
    await once(response.resume(), 'end');
    server.close();
    await promisify(require('node:zlib').gzip)(await fs.promises.readFile(__filename));
    await promisify(require('node:crypto').randomBytes)(8);
  },

  async contexts() {
    require('node:vm').runInNewContext(
      'Promise.resolve().then(() => mark("private"))',
      { mark },
      { microtaskMode: 'afterEvaluate' },
    );
    await new (require('node:async_hooks').AsyncLocalStorage)().run(1, immediate);
    await import('data:text/javascript,await null');
  },

  async floods() {
    for (let i = 0; i < 3000; i++)
      await new Promise(process.nextTick).then(() => mark(`step ${i}`));
    await Promise.all(Array.from({ length: 2000 }, (_, i) => sleep(i % 3)));
  },

  // The watchdog reads and reports while this thread records, takes snapshots and adds recorders.
  async stalls() {
    for (const stall of [1, 5, 10]) {
      inspectLater(start({ stall, dir: 'extra', bufferSize: '16KB' }));
      await immediate();
      for (const end = performance.now() + 40; performance.now() < end; ) await mark('chain');
      await immediate();
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
    }
    function inspectLater(recorder) {
      setImmediate(() => {
        block(40);
        recorder.snapshot();
        load(recorder.path).findings();
        setTimeout(() => recorder.stop(), 1);
      });
    }
  },

  async reports() {
    const [a, b] = [await record(PROGRAMS.queues), await record(PROGRAMS.errors)];
    for (const trace of [a, b, a.slice({ mark: 'tick' })]) {
      trace.format({ all: true });
      trace.summary();
      Array.from(trace.events());
    }
    a.why('tick', 'microtask');
    diff(a, b);
  },
};

(async () => {
  const names = process.argv.slice(2);
  for (const name of names.length > 0 ? names : Object.keys(PROGRAMS)) await PROGRAMS[name]();
  console.log('finished');
})();
