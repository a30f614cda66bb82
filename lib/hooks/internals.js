'use strict';
// The one door into Node's internal JavaScript. No public API reports tick drains, and
// `async_hooks` changes stack traces and promises, so the hooks attach to Node's own objects. They
// are reached through the `require` that Node's internal modules close over, which stays in this file.

const path = require('node:path');
const { native, shared } = require('../runtime/native');
const { admitNode } = require('../runtime/gate');
const { refusal: unsupported } = require('../runtime/host');
const errors = require('./errors');
const locatorOf = require('./locations');

// Every copy of looptrace in a process discounts the marker jobs of all of them.
const MARKERS = Symbol.for('looptrace.markers');
const NO_SCOPES = new Uint32Array(new ArrayBuffer(4));

const MODULES = {
  Duplex: 'internal/streams/duplex',
  Writable: 'internal/streams/writable',
  aborts: 'internal/abort_controller',
  asyncHookState: 'internal/async_hooks',
  asyncHooks: 'async_hooks',
  channels: 'diagnostics_channel',
  errors: 'internal/errors',
  eventTargets: 'internal/event_target',
  events: 'events',
  globalConsole: 'internal/console/global',
  options: 'internal/options',
  promiseHooks: 'internal/promise_hooks',
  rejections: 'internal/process/promises',
  sourceMaps: 'internal/source_map/source_map_cache',
  tests: 'internal/test_runner/test',
  timerLists: 'internal/linkedlist',
  timers: 'internal/timers',
  url: 'internal/url',
  vm: 'vm',
  workers: 'internal/worker',
};

const BINDINGS = {
  asyncWrap: 'async_wrap',
  constants: 'constants',
  errors: 'errors',
  moduleWrap: 'module_wrap',
  spawnSync: 'spawn_sync',
  processMethods: 'process_methods',
  signalWrap: 'signal_wrap',
  tcpWrap: 'tcp_wrap',
  worker: 'worker',
};

/** @typedef {import('../runtime/addon').Untyped} Untyped */
/** @typedef {ReturnType<typeof connect>} Internals */

/**
 * @param {import('../runtime/addon').AnyFunction} fn
 * @param {string} what
 * @param {(value: Untyped) => boolean} matches
 * @returns {Untyped}
 */
function findInClosure(fn, what, matches) {
  const found = native.closureOf(fn).find(matches);
  if (found === undefined) throw unsupported(`${what} is not where it is expected`);
  return found;
}

/**
 * Each is loaded when it is first asked for.
 * @template {string} Name
 * @param {Record<Name, string>} ids
 * @param {(id: string) => Untyped} load
 * @returns {Record<Name, Untyped>}
 */
function byName(ids, load) {
  const getters = Object.entries(ids).map(([name, id]) => [name, { get: () => load(id) }]);
  return Object.create(null, Object.fromEntries(getters));
}

/** Shows the addon functions whose relations are known, so that it can find their fields. */
function prepareAddon() {
  function closures() {
    const sibling = (/** @type {unknown[]} */ ..._) => {};
    return [() => sibling, sibling];
  }
  const [twin, sibling] = closures();
  const [other] = closures();
  try {
    native.prepare(twin, other, sibling, sibling.bind(twin, other));
  } catch (error) {
    throw unsupported(/** @type {Error} */ (error).message);
  }
}

/**
 * @template {Float64Array | Int32Array | Uint32Array | Uint8Array} T
 * @param {T} array
 * @param {number} index
 * @returns {T}
 */
function element(array, index) {
  if (!(index < array?.length)) throw unsupported('the state that its C++ shares has changed');
  return /** @type {T} */ (array.subarray(index, index + 1));
}

/** @param {Untyped} realProcess */
function currentFolder(realProcess) {
  try {
    return realProcess.cwd();
  } catch {
    // It has been removed.
    return '';
  }
}

function connect() {
  admitNode();
  prepareAddon();
  const { executionAsyncId } = require('node:async_hooks');
  /** @type {(id: string) => Untyped} */
  const internalRequire = findInClosure(
    executionAsyncId,
    'its internal `require`',
    (value) => typeof value === 'function' && value.name === 'requireBuiltin',
  );
  /** @type {(id: string) => Untyped} */
  const binding = internalRequire('internal/bootstrap/realm').internalBinding;
  const tickQueue = findInClosure(
    internalRequire('internal/process/task_queues').queueMicrotask,
    'its tick queue',
    (value) => value.constructor?.name === 'FixedQueue' && Array.isArray(value.tail?.list),
  );

  // Jest gives this file a copy of `process`.
  const realProcess = internalRequire('process');
  const asyncWrap = binding('async_wrap');
  const { async_hook_fields: hookFields, constants: Field } = asyncWrap;
  const { milestones, constants } = binding('performance');
  const { tickInfo } = binding('task_queue');
  const { threadId } = binding('worker');
  const projectFolder = currentFolder(realProcess);
  const loopStart = element(milestones, constants.NODE_PERFORMANCE_MILESTONE_LOOP_START);
  const { timeoutInfo, immediateInfo } = binding('timers');
  const util = binding('util');
  const exitInfo = realProcess[util.privateSymbols.exit_info_private_symbol];
  /** @type {((file: string, line: number, column: number) => [string, number, number] | undefined)[]} */
  const sourceMappers = [];
  tickQueue.constructor[MARKERS] ??= new Float64Array(new ArrayBuffer(8));

  native.connect({
    slots: shared.slots,
    markers: tickQueue.constructor[MARKERS],
    stackedScopes: element(hookFields, Field.kStackLength),
    lazyScopes: 'kLazyScopes' in Field ? element(hookFields, Field.kLazyScopes) : NO_SCOPES,
    initHooks: element(hookFields, Field.kInit),
    beforeHooks: element(hookFields, Field.kBefore),
    asyncId: element(asyncWrap.async_id_fields, Field.kExecutionAsyncId),
    lastAsyncId: element(asyncWrap.async_id_fields, Field.kAsyncIdCounter),
    hasTick: element(tickInfo, 0),
    hasRejection: element(tickInfo, 1),
    loopStart,
    loopExit: element(milestones, constants.NODE_PERFORMANCE_MILESTONE_LOOP_EXIT),
    timers: element(timeoutInfo, 0),
    immediates: element(
      immediateInfo,
      internalRequire('internal/timers').immediateInfoFields.kRefCount,
    ),
    hasExitCode: element(exitInfo, util.constants.kHasExitCode),
    exitCode: element(exitInfo, util.constants.kExitCode),
    threadId,
    // The self-test's work lies in lib/, and has to count as a program's.
    ownFolder: (shared.isSelfTest ? __dirname : path.dirname(__dirname)) + path.sep,
    projectFolder,
    noteError: (error) => errors.noteError(internals, error),
    describeFatalError: (error) => errors.describeFatalError(internals, error),
    describeHandledError: (error) => errors.describeHandledError(internals, error),
    describeRecentError: () => errors.describeRecentError(internals),
    describeRejection: () => errors.describeRejection(internals),
    locate: (file, line, column) => locatorOf(internals)(file, line, column),
    readMail() {
      for (const read of shared.mailReaders) read();
    },
  });

  const internals = {
    modules: byName(MODULES, internalRequire),
    bindings: byName(BINDINGS, binding),
    findInClosure,
    unsupported,
    process: realProcess,
    tickQueue,
    /** @type {Float64Array} Its one element is negative until the loop starts. */
    loopStart,
    /** Asked before Node's source maps; a test runner that has its own adds one. */
    sourceMappers,
    /** @type {number} */
    threadId,
    /** @type {string} */
    projectFolder,
    /** @type {() => number} */
    now: internalRequire('internal/perf/utils').now,
    /** @type {() => number} For how many milliseconds the loop has slept. */
    idleTime: binding('performance').loopIdleTime,
    /** @type {number} */
    timeOrigin: milestones[constants.NODE_PERFORMANCE_MILESTONE_TIME_ORIGIN],
    wallOrigin: milestones[constants.NODE_PERFORMANCE_MILESTONE_TIME_ORIGIN_TIMESTAMP] / 1000,
  };
  return internals;
}

/** Throws if this Node lacks something that the probes need. */
function reachInternals() {
  shared.internals ??= connect();
  return shared.internals;
}

module.exports = { reachInternals };
