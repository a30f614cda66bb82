'use strict';
// What each type of Node's async resources is.

const { numbered, KINDS, SORTS } = require('../runtime/native');

const Kind = numbered(KINDS);
const Sort = numbered(SORTS);

// Their handlers are the program's own functions, or wrap one.
const POOL_REQUESTS = [Kind.fs, Kind.dns, Kind.crypto];

/** @type {[RegExp, number][]} The first match names one of Node's native resources. */
const IO_KINDS = [
  [/^(FSREQ|FILEHANDLECLOSEREQ)/, Kind.fs],
  [/^(GET\w+INFOREQWRAP|QUERYWRAP)$/, Kind.dns],
  [/^HTTP(INCOMINGMESSAGE|CLIENTREQUEST|2SESSION|2STREAM)$/, Kind.http],
  [/REQUEST$/, Kind.crypto],
  [/CONNECTWRAP$/, Kind.connect],
  [/^(WRITE|UDPSEND)WRAP$/, Kind.write],
  [/^SHUTDOWNWRAP$/, Kind.shutdown],
  [/^PROCESSWRAP$/, Kind.process],
  [/^ZLIB$/, Kind.zlib],
  [/^(TCP|PIPE|TTY|TLS|UDP)WRAP$/, Kind.read],
  [/SERVERWRAP$/, Kind.accept],
  [/^SIGNALWRAP$/, Kind.signal],
  [/^(MESSAGEPORT|WORKER)$/, Kind.message],
  [/^(?!PROMISE$|NONE$)/, Kind.io],
];

/** @param {string} type */
const kindOf = (type) => IO_KINDS.find(([pattern]) => pattern.test(type))?.[1];

/** @type {Record<string, number>} The others are parts of these, or hold nothing open. */
const SORT_OF_TYPE = {
  GETADDRINFOREQWRAP: Sort.lookup,
  GETNAMEINFOREQWRAP: Sort.lookup,
  QUERYWRAP: Sort.query,
  TCPWRAP: Sort.socket,
  UDPWRAP: Sort.datagram,
  PIPEWRAP: Sort.pipe,
  TTYWRAP: Sort.terminal,
  FSEVENTWRAP: Sort.watcher,
  STATWATCHER: Sort.watcher,
  MESSAGEPORT: Sort.port,
  WORKER: Sort.worker,
};

const SORT_OF_KIND = {
  [Kind.fs]: Sort.fs,
  [Kind.crypto]: Sort.crypto,
  [Kind.connect]: Sort.connect,
  [Kind.write]: Sort.write,
  [Kind.shutdown]: Sort.shutdown,
  [Kind.process]: Sort.child,
  [Kind.accept]: Sort.server,
};

/**
 * What the tally counts it as while it is unfinished.
 * @param {string} type
 */
const sortOf = (type) => SORT_OF_TYPE[type] ?? SORT_OF_KIND[Number(kindOf(type))] ?? Sort.none;

module.exports = { POOL_REQUESTS, Sort, kindOf, sortOf };
