'use strict';
// What a trace says of its thread: `trace.info`.

const { native, shared } = require('./runtime/native');

const MEBIBYTE = 1024 * 1024;
const LONGEST_PATH = 600;
const UNNAMED = 'WorkerThread';
const LONGEST_NAME = 100;

/** @type {number | undefined} Read once, since a program may later set options for its children. */
let heapLimit;

/**
 * With `-e`, and in a worker until its preloads have run, an argument stands where the script would.
 * @param {import('./hooks/internals').Internals} internals
 */
function scriptOf({ process, threadId, modules }) {
  if (threadId > 0 && Object(module).isPreloading) return shared.workerFile ?? '';
  const isEval = threadId === 0 && modules.options.getOptionValue('[has_eval_string]');
  return isEval ? '[eval]' : String(process.argv[1] ?? '');
}

/**
 * V8's own figure includes the young generation, which dwarfs a limit that was set low.
 * @param {import('./hooks/internals').Internals} internals
 */
function heapLimitOf({ process, threadId }) {
  const flags = [process.env.NODE_OPTIONS, ...process.execArgv].join(' ');
  const asked = Array.from(flags.matchAll(/--max[-_]old[-_]space[-_]size=(\d+)/g)).at(-1)?.[1];
  const ofWorker =
    threadId > 0 && require('node:worker_threads').resourceLimits.maxOldGenerationSizeMb;
  return Math.min(native.heapLimit(), Number(asked ?? ofWorker) * MEBIBYTE || Infinity);
}

function nameOfWorker() {
  const { threadName } = require('node:worker_threads');
  return threadName === UNNAMED ? '' : String(threadName).slice(0, LONGEST_NAME);
}

/** @param {import('./hooks/internals').Internals} internals */
function describeThread(internals) {
  const { process, threadId, wallOrigin, projectFolder } = internals;
  heapLimit ??= heapLimitOf(internals);
  /** @type {import('.').TraceInfo} */
  const info = {
    pid: process.pid,
    threadId,
    threadName: threadId > 0 ? nameOfWorker() : '',
    parentPid: shared.parent?.pid ?? 0,
    parentScript: shared.parent?.script ?? '',
    script: scriptOf(internals).slice(-LONGEST_PATH),
    cwd: projectFolder.slice(-LONGEST_PATH),
    node: process.versions.node,
    uv: process.versions.uv,
    timeOrigin: wallOrigin,
    heapLimit,
  };
  return JSON.stringify(info);
}

module.exports = { describeThread, scriptOf };
