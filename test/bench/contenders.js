'use strict';
// The ways of tracing that are compared. `slowdown` shrinks a workload that would take too long.

const { createHook } = require('node:async_hooks');

const LOG_SIZE = 65536;
const CATEGORIES = 'node.environment,v8.execute';

function logger() {
  const ring = new Array(LOG_SIZE);
  let next = 0;
  const log = (event) => (id, type) => {
    ring[next++ % LOG_SIZE] = { event, id, type, time: performance.now() };
  };
  createHook({ init: log('init'), before: log('before'), after: log('after') }).enable();
}

function stackLogger() {
  const ring = new Array(LOG_SIZE);
  let next = 0;
  createHook({
    init(id) {
      // The stack is captured and never turned into text, which is the cheapest that it can be.
      const entry = { id };
      Error.captureStackTrace(entry);
      ring[next++ % LOG_SIZE] = entry;
    },
  }).enable();
}

const start = (options) => require('../..').start(options);
const inMemory = (detail) => ({ setUp: () => start({ detail }) });
// As the preload does it: to a file, with the watchdog on.
const toFile = (detail) => ({ setUp: () => start({ detail, dir: '.', stall: 60_000 }) });

module.exports = {
  untraced: {},
  drains: inMemory('drains'),
  'drains-file': toFile('drains'),
  scraped: {
    setUp() {
      const recorder = start();
      setInterval(() => recorder.metrics(), 1000).unref();
    },
  },
  // As a capture leaves it.
  captured: { setUp: () => start() && start({ detail: 'stacks' }).stop() },
  stopped: { setUp: () => start().stop() },
  'trace-events': { flags: ['--trace-event-categories', CATEGORIES] },
  tasks: { ...inMemory('tasks'), slowdown: 3 },
  'tasks-file': { ...toFile('tasks'), slowdown: 3 },
  'empty-hooks': {
    setUp: () => createHook({ init() {}, before() {}, after() {} }).enable(),
    slowdown: 3,
  },
  logger: { setUp: logger, slowdown: 3 },
  'trace-events-async': {
    flags: ['--trace-event-categories', `${CATEGORIES},node.async_hooks`],
    slowdown: 60,
  },
  stacks: { ...inMemory('stacks'), slowdown: 6 },
  'stacks-file': { ...toFile('stacks'), slowdown: 6 },
  'stack-logger': { setUp: stackLogger, slowdown: 30 },
};
