'use strict';
// The lives of timers and handles, and the two ends of a connection inside this thread.

const { native } = require('../runtime/native');
const { How, Relation, fact } = require('./facts');
const { allOf, beforeMethods, lookingLike, onLookUp, replaceFunction } = require('./patch');

const WRITES = [
  'writev',
  'writeBuffer',
  'writeAsciiString',
  'writeUtf8String',
  'writeUcs2String',
  'writeLatin1String',
];
const LAST_STANDARD_FD = 2;

/** @typedef {import('../runtime/addon').Untyped} Untyped */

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

/** @param {Untyped} timer one that has been cleared has no function to tell by */
const isNodesOwn = (timer) =>
  timer._onTimeout !== null && native.siteOfListener(timer._onTimeout) === undefined;

/** @type {import('.').MakePatch} */
module.exports = ({ bindings, modules: { timers } }) => {
  const { TCP } = bindings.tcpWrap;
  const tcp = TCP.prototype;
  const stream = Object.getPrototypeOf(tcp);
  const handle = Object.getPrototypeOf(stream);
  /** @type {Map<string, Untyped>} Clients, by their own address and port and the port that they dialled. */
  const dialling = new Map();
  /** @type {Map<Untyped, number>} Clients whose own port has not been asked for yet, with the one dialled. */
  const unnamed = new Map();
  /** @type {Map<number, string>} By ticket, the key of each client. */
  const clients = new Map();
  /** @type {Map<number, Untyped>} The other end, by ticket. */
  const peers = new Map();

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
      dialling.set(key, client);
      clients.set(client.getAsyncId(), key);
    }
    unnamed.clear();
    const own = addressOf(socket, 'getsockname');
    const peer = addressOf(socket, 'getpeername');
    const client = dialling.get(`${peer} ${own.slice(own.indexOf(' ') + 1)}`);
    if (client === undefined) return 0;
    peers.set(client.getAsyncId(), socket).set(socket.getAsyncId(), client);
    return client.getAsyncId();
  }

  /** @param {Untyped} socket */
  function noteSending(socket) {
    if (socket.fd <= LAST_STANDARD_FD) return;
    const ticket = socket.getAsyncId();
    const peer = peers.get(ticket);
    if (peer === undefined && !clients.has(ticket)) return fact(Relation.sent, ticket, 0, 0);
    fact(
      Relation.sent,
      ticket,
      Number(socket.bytesWritten === (peer?.bytesRead ?? 0)),
      How.LOCATED,
    );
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
        if (this instanceof timers.Timeout && !isNodesOwn(this))
          fact(Relation.refreshed, this[timers.async_id_symbol], 0, 0);
        return refresh.call(this);
      }),
    ),
    followReferences(handle, (each) => each.getAsyncId()),
    onLookUp(stream, WRITES, noteSending),
    beforeMethods(stream, ['shutdown'], function () {
      noteSending(this);
    }),
    beforeMethods(tcp, ['connect', 'connect6'], function (_request, _address, port) {
      clients.set(this.getAsyncId(), '');
      unnamed.set(this, port);
      fact(Relation.dialled, this.getAsyncId(), 0, How.LOCATED);
    }),
    beforeMethods(stream, ['readStart'], function () {
      const ticket = this.getAsyncId();
      if (clients.has(ticket) || peers.has(ticket)) return;
      fact(
        Relation.accepted,
        ticket,
        this instanceof TCP && clients.size > 0 ? findClient(this) : 0,
        0,
      );
    }),
    beforeMethods(handle, ['close'], function () {
      const ticket = this.getAsyncId();
      // To the other end, that is the end of the data.
      if (peers.has(ticket) || clients.has(ticket)) noteSending(this);
      peers.delete(ticket);
      dialling.delete(clients.get(ticket) ?? '');
      clients.delete(ticket);
      unnamed.delete(this);
      fact(Relation.closed, ticket, 0, 0);
    }),
    {
      apply() {},
      revert() {
        for (const table of [dialling, unnamed, clients, peers]) table.clear();
      },
    },
  ]);
};
