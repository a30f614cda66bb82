'use strict';
// Every kind of spot from which Node calls JavaScript. Each entry arranges one call of `fn` there.

const { execFile } = require('node:child_process');
const dgram = require('node:dgram');
const fs = require('node:fs');
const http2 = require('node:http2');
const net = require('node:net');
const tls = require('node:tls');
const { MessageChannel } = require('node:worker_threads');
const zlib = require('node:zlib');

const nothing = () => {};
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);

/** Calls `use` with a connected socket, and `serve` with its peer. */
function connect(use, serve = nothing) {
  const server = net.createServer((peer) => {
    server.close();
    serve(peer.resume());
  });
  server.listen(0, '127.0.0.1', () => {
    const socket = net.connect(server.address().port, '127.0.0.1', () => use(socket)).resume();
  });
}

/** As `connect`, with a shared key so that there is no certificate to keep. */
function connectSecurely(use) {
  const psk = Buffer.alloc(16);
  const options = { ciphers: 'PSK+HIGH', maxVersion: 'TLSv1.2', checkServerIdentity: nothing };
  const server = tls.createServer({ ...options, pskCallback: () => psk }, (peer) => {
    server.close();
    peer.pipe(peer);
  });
  server.listen(0, '127.0.0.1', () => {
    const client = { ...options, pskCallback: () => ({ psk, identity: 'test' }) };
    const socket = tls.connect(server.address().port, '127.0.0.1', client, () => use(socket));
    socket.resume();
  });
}

const inSequence = (schedule, position) => (fn) => {
  for (const index of [0, 1, 2]) schedule(index === position ? fn : nothing);
  block(2);
};

const CALLBACKS = {
  timer: (fn) => setTimeout(fn),
  'first of three timers': inSequence(setTimeout, 0),
  'second of three timers': inSequence(setTimeout, 1),
  interval(fn) {
    const interval = setInterval(() => {
      clearInterval(interval);
      fn();
    });
  },
  immediate: (fn) => setImmediate(fn),
  'first of three immediates': inSequence(setImmediate, 0),
  'second of three immediates': inSequence(setImmediate, 1),
  fs: (fn) => fs.stat(__filename, () => fn()),
  'fs promise': (fn) => fs.promises.stat(__filename).then(() => fn()),
  zlib: (fn) => zlib.gzip('text', () => fn()),
  connect: (fn) => connect((socket) => fn(void socket.end())),
  'socket data': (fn) =>
    connect(
      (socket) => socket.once('data', () => fn()),
      (peer) => peer.end('text'),
    ),
  close: (fn) => connect((socket) => socket.on('close', () => fn()).destroy()),
  'pending after poll': (fn) => connect((socket) => socket.end(() => fn())),
  'pending after check': (fn) => connect((socket) => setImmediate(() => socket.end(() => fn()))),
  'pending after timers': (fn) => connect((socket) => setTimeout(() => socket.end(() => fn()))),
  'failed connect': (fn) => net.connect(`${__filename}.missing`).on('error', () => fn()),
  'cancelled write': (fn) =>
    connect(
      (socket) => socket.write(Buffer.alloc(2 ** 23), () => fn()) || socket.destroy(),
      (peer) => peer.on('error', nothing),
    ),
  'tls write': (fn) =>
    connectSecurely((socket) => socket.write('text', () => fn(void socket.end()))),
  'tls data': (fn) => connectSecurely((socket) => socket.end('text').once('data', () => fn())),
  'http2 response'(fn) {
    const server = http2.createServer((_, response) => response.end()).listen(0, '127.0.0.1');
    server.on('listening', () => {
      const session = http2.connect(`http://127.0.0.1:${server.address().port}`);
      session
        .request()
        .resume()
        .on('response', () => {
          server.close();
          session.close();
          fn();
        });
    });
  },
  'dynamic import': (fn) => import(`data:text/javascript,${Math.random()}`).then(() => fn()),
  'Atomics.waitAsync'(fn) {
    const keepAlive = setInterval(nothing, 1000);
    const { value } = Atomics.waitAsync(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 1);
    value.then(() => fn(clearInterval(keepAlive)));
  },
  datagram(fn) {
    const socket = dgram.createSocket('udp4').on('message', () => fn(void socket.close()));
    socket.bind(0, '127.0.0.1', () => socket.send('text', socket.address().port, '127.0.0.1'));
  },
  message(fn) {
    const { port1, port2 } = new MessageChannel();
    port1.once('message', () => fn(void port1.close()));
    port2.postMessage('text');
  },
  'port close'(fn) {
    new MessageChannel().port1.once('close', () => fn()).close();
  },
  'child exit': (fn) => execFile('true').on('exit', () => fn()),
  // V8 posts this as a task of its own, outside any of Node's callbacks.
  'platform task': (fn) =>
    WebAssembly.compile(new Uint8Array([0, 97, 115, 109, 1, 0, 0, 0])).then(() => fn()),
};

/** These listen on `process`, so only one can be under way at a time. */
const PROCESS_EVENTS = {
  signal(fn) {
    const keepAlive = setInterval(nothing, 1000);
    process.once('SIGUSR2', () => fn(clearInterval(keepAlive)));
    process.kill(process.pid, 'SIGUSR2');
  },
  beforeExit(fn) {
    process.once('beforeExit', () => fn());
    setImmediate(nothing);
  },
  unhandledRejection(fn) {
    process.once('unhandledRejection', () => fn());
    Promise.reject(new Error('unhandled'));
  },
  ...Object.fromEntries(
    Object.entries({
      timer: setTimeout,
      immediate: setImmediate,
      tick: process.nextTick,
      microtask: queueMicrotask,
      'fs callback': CALLBACKS.fs,
    }).map(([name, schedule]) => [
      `uncaughtException from ${name}`,
      (fn) => {
        process.once('uncaughtException', () => fn());
        schedule(() => {
          throw new Error('thrown');
        });
      },
    ]),
  ),
};

const QUEUES = {
  tick: (fn) => process.nextTick(fn),
  microtask: (fn) => queueMicrotask(fn),
  reaction: (fn) => Promise.resolve().then(() => fn()),
  'second round': (fn) => queueMicrotask(() => process.nextTick(fn)),
};

/** Says something now and from each queue and phase after it, then calls `done`. */
function sayEverywhere(name, done = nothing) {
  const { say } = globalThis.witness;
  const { timer, immediate } = CALLBACKS;
  const spots = Object.entries({ ...QUEUES, timer, immediate, fs: CALLBACKS.fs });
  let left = spots.length;
  say(name);
  for (const [spot, schedule] of spots) {
    schedule(() => {
      say(`${name}, then ${spot}`);
      if (--left === 0) done();
    });
  }
}

module.exports = { CALLBACKS, PROCESS_EVENTS, QUEUES, sayEverywhere };
