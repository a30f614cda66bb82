'use strict';
// What Node puts a handle to after it has made it: a socket is reused, a zlib stream is given a
// chunk, a process is spawned with its pipes, a worker starts with its ports. Each class is hooked once it is in use.

const { native } = require('../runtime/native');
const nameOf = require('./names');
const { beforeMethods, onLookUp } = require('./patch');
const { Sort } = require('./resources');

// A constructor that throws never starts its thread.
const MOST_PORTS = 16;
const STREAMS = ['stdin', 'stdout', 'stderr'];

/** @typedef {import('../runtime/addon').Untyped} Untyped */

/**
 * Node 26.1 passes an object, and 26.10 passes its fields one by one.
 * @this {Untyped}
 * @param {Untyped[]} args
 */
function describeChild(...args) {
  const { file = args[0], stdio = args[4] } = Object(args[0]);
  const program = file.slice(file.lastIndexOf('/') + 1);
  native.describeHandle(this.getAsyncId(), Sort.child, nameOf(program), 0);
  for (const [fd, { type, ipc, handle }] of stdio.entries()) {
    if (type !== 'pipe') continue;
    const label = nameOf(`${ipc ? 'IPC' : (STREAMS[fd] ?? `fd ${fd}`)} pipe of ${program}`);
    native.describeHandle(handle.getAsyncId(), Sort.childPipe, label, 0);
  }
}

/**
 * To libuv, a Unix socket is a pipe.
 * @this {Untyped}
 */
function describeSocket() {
  native.describeHandle(this.getAsyncId(), Sort.socket, 0, 0);
}

function followUses() {
  /** @type {WeakMap<object, number>} */
  const idOfSocket = new WeakMap();
  /** @type {Map<object, import('./patch').Patch>} by prototype */
  const patches = new Map();

  /** @type {number[] | undefined} Those that the constructor of a worker has made so far. */
  let portsOfWorker;

  function describePorts() {
    for (const id of portsOfWorker ?? []) native.describeHandle(id, Sort.workerPort, 0, 0);
    portsOfWorker = undefined;
  }

  /**
   * @param {object} resource
   * @param {(prototype: object) => import('./patch').Patch} makePatch
   */
  function hookClassOf(resource, makePatch) {
    const prototype = Object.getPrototypeOf(resource);
    if (patches.has(prototype)) return;
    const patch = makePatch(prototype);
    patches.set(prototype, patch);
    patch.apply();
  }

  return {
    /**
     * @param {number} id
     * @param {string} type
     * @param {Untyped} resource
     * @returns {number} the id that it had until now, if an agent is reusing it
     */
    begin(id, type, resource) {
      if (type === 'PROCESSWRAP')
        hookClassOf(resource, (child) => beforeMethods(child, ['spawn'], describeChild));
      if (type === 'PIPEWRAP' && !resource.handle)
        hookClassOf(resource, (pipe) => beforeMethods(pipe, ['connect'], describeSocket));
      if (type === 'WORKER') {
        portsOfWorker = [];
        hookClassOf(resource, (worker) => beforeMethods(worker, ['startThread'], describePorts));
      }
      if (type === 'MESSAGEPORT' && Number(portsOfWorker?.length) < MOST_PORTS)
        portsOfWorker?.push(id);
      if (type === 'ZLIB')
        hookClassOf(resource, (zlib) =>
          onLookUp(zlib, ['write'], (stream) => native.queueChunk(stream.getAsyncId())),
        );
      if (type !== 'TCPWRAP' && type !== 'PIPEWRAP') return 0;
      const socket = resource.handle ?? resource;
      const earlier = idOfSocket.get(socket) ?? 0;
      idOfSocket.set(socket, id);
      return earlier;
    },
    apply() {},
    revert() {
      for (const patch of patches.values()) patch.revert();
      patches.clear();
    },
  };
}

module.exports = { followUses };
