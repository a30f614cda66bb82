'use strict';
// What each type of Node's async resources is.

const { numbered, KINDS } = require('../runtime/native');

const Kind = numbered(KINDS);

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

module.exports = { kindOf };
