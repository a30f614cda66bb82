'use strict';
// The lives of timers and handles, and the two ends of a connection inside this thread.

const { native } = require('../runtime/native');
const { adoptHandle } = require('./adoption');
const { How, Relation, fact } = require('./facts');
const { allOf, beforeMethods, lookingLike, onLookUp, replaceFunction } = require('./patch');
const { WRITES } = require('./senders');

const LAST_STANDARD_FD = 2;

/**
 * @typedef {import('../runtime/addon').Untyped} Untyped
 * @typedef {{ ticket: number, alias?: number, key?: string, peer?: Untyped }} End
 *   A client, or a socket that one of them reached. An agent gives it a new ticket at each reuse.
 */

/**
 * @param {object} prototype
 * @param {(object: Untyped) => number} ticketOf
 */
const followReferences = (prototype, ticketOf) =>
  allOf([
    beforeMethods(prototype, ['ref'], function () {
      if (!this.hasRef()) fact(Relation.referenced, ticketOf(this), 0, 0);
    }),
    beforeMethods(prototype, ['unref'], function () {
      if (this.hasRef()) fact(Relation.unreferenced, ticketOf(this), 0, 0);
    }),
  ]);

/** @type {import('.').MakePatch} */
module.exports = (internals) => {
  const { bindings } = internals;
  const { timers } = internals.modules;
  const { TCP } = bindings.tcpWrap;
  const tcp = TCP.prototype;
  const stream = Object.getPrototypeOf(tcp);
  const handle = Object.getPrototypeOf(stream);
  /** @type {WeakMap<object, End>} */
  let ends = new WeakMap();
  /** @type {Map<Untyped, number>} Clients whose own port has not been asked for yet, with the one dialled. */
  const unnamed = new Map();
  /** @type {Map<string, Untyped>} The others, by their own address and port and the one dialled. */
  const named = new Map();
  let lastRefreshed = 0;

  /** @param {Untyped} socket @param {'getsockname' | 'getpeername'} method */
  function addressOf(socket, method) {
    const name = { address: '', port: 0 };
    socket[method](name);
    return `${name.address.replace('::ffff:', '')} ${name.port}`;
  }

  /**
   * The ticket of the other end, or 0.
   * @param {Untyped} socket one that begins to read, and so may just have been accepted
   */
  function findClient(socket) {
    for (const [client, port] of unnamed) {
      const key = `${addressOf(client, 'getsockname')} ${port}`;
      named.set(key, client);
      Object(ends.get(client)).key = key;
    }
    unnamed.clear();
    const port = addressOf(socket, 'getsockname').split(' ')[1];
    const client = named.get(`${addressOf(socket, 'getpeername')} ${port}`);
    const end = ends.get(client);
    if (end === undefined) return 0;
    end.peer = socket;
    ends.set(socket, { ticket: socket.getAsyncId(), peer: client });
    return end.ticket;
  }

  /** @param {Untyped} socket */
  function noteSending(socket) {
    if (socket.fd <= LAST_STANDARD_FD) return;
    const ticket = socket.getAsyncId();
    const end = ends.get(socket);
    if (end === undefined) return fact(Relation.sent, ticket, 0, 0);
    if (ticket !== (end.alias ?? end.ticket)) fact(Relation.aliased, ticket, end.ticket, 0);
    end.alias = ticket;
    const isAllRead = socket.bytesWritten === (end.peer?.bytesRead ?? 0);
    fact(Relation.sent, end.ticket, Number(isAllRead), How.LOCATED);
  }

  /** @this {Untyped} */
  function noteClosing() {
    // To the other end, that is the end of the data.
    if (ends.has(this)) noteSending(this);
    named.delete(ends.get(this)?.key ?? '');
    unnamed.delete(this);
    fact(Relation.closed, this.getAsyncId(), 0, 0);
  }

  return allOf([
    followReferences(timers.Timeout.prototype, (timer) => timer[timers.async_id_symbol]),
    // Each immediate calls `ref` as it is made.
    beforeMethods(timers.Immediate.prototype, ['unref'], function () {
      fact(Relation.unreferenced, this[timers.async_id_symbol], 0, 0);
    }),
    // Node refreshes a socket's timeout at each read and write, which a stand-in would make slow.
    replaceFunction(timers.Timeout.prototype, 'refresh', (refresh) =>
      lookingLike(refresh, function () {
        const ticket = this?.[timers.async_id_symbol];
        if (ticket !== lastRefreshed) fact(Relation.refreshed, ticket, 0, 0);
        lastRefreshed = ticket;
        return refresh.call(this);
      }),
    ),
    followReferences(handle, (each) => Number(adoptHandle(internals, each))),
    followReferences(bindings.worker.Worker.prototype, (worker) => worker.getAsyncId()),
    onLookUp(stream, WRITES, noteSending),
    beforeMethods(stream, ['shutdown'], function () {
      noteSending(this);
    }),
    beforeMethods(tcp, ['connect', 'connect6'], function (_request, _address, port) {
      ends.set(this, { ticket: this.getAsyncId() });
      unnamed.set(this, port);
      native.describeHandle(this.getAsyncId(), 0, 0, port);
      fact(Relation.dialled, this.getAsyncId(), 0, How.LOCATED);
    }),
    beforeMethods(stream, ['readStart'], function () {
      native.beginReading(this.getAsyncId());
      if (ends.has(this)) return;
      const mayBeOurs = this instanceof TCP && unnamed.size + named.size > 0;
      fact(Relation.accepted, this.getAsyncId(), mayBeOurs ? findClient(this) : 0, 0);
    }),
    beforeMethods(tcp, ['listen'], function () {
      const port = Number(addressOf(this, 'getsockname').split(' ')[1]);
      native.describeHandle(this.getAsyncId(), 0, 0, port);
    }),
    beforeMethods(handle, ['close'], noteClosing),
    beforeMethods(tcp, ['reset'], noteClosing),
    {
      apply() {},
      revert() {
        ends = new WeakMap();
        lastRefreshed = 0;
        named.clear();
        unnamed.clear();
      },
    },
  ]);
};
