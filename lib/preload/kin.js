'use strict';
// Tells a worker its file, and a child process its parent.

const path = require('node:path');
const { shared } = require('../runtime/native');
const { scriptOf } = require('../thread-info');

const FILE_KEY = 'looptrace.workerFile';
const LONGEST_NAME = 100;

/**
 * A worker learns its own file only after its preloads have run.
 * @param {import('../hooks/internals').Internals} internals
 */
function tellWorkers({ bindings: { worker: binding }, modules }) {
  binding.Worker = new Proxy(binding.Worker, {
    construct(Worker, args) {
      const file = args[0]?.protocol === 'file:' ? modules.url.fileURLToPath(args[0]) : undefined;
      modules.workers.setEnvironmentData(FILE_KEY, file);
      return new Worker(...args);
    },
  });
}

/**
 * @param {import('./tree').Facts} facts its `parent` becomes this process
 * @param {import('../hooks/internals').Internals} internals
 */
function meetKin(facts, internals) {
  const [pid, ...script] = facts.parent?.split(' ') ?? [];
  if (pid && internals.threadId === 0)
    shared.parent = { pid: Number(pid), script: script.join(' ') };
  if (internals.threadId > 0) {
    shared.workerFile = internals.modules.workers.getEnvironmentData(FILE_KEY);
    internals.modules.workers.setEnvironmentData(FILE_KEY, undefined);
  }
  const name = path.basename(scriptOf(internals)).slice(0, LONGEST_NAME).toWellFormed();
  facts.parent = `${internals.process.pid} ${name}`;
  tellWorkers(internals);
}

module.exports = { meetKin };
