'use strict';
// A load generator for loopback: node load.js PORT. It ends when the server does, or in 5 minutes.

const net = require('node:net');

const CONNECTIONS = 32;
const TIME_LIMIT = 300_000;
const REQUEST = Buffer.from('GET / HTTP/1.1\r\nHost: localhost\r\nAccept: */*\r\n\r\n');

for (let i = 0; i < CONNECTIONS; i++) {
  const send = () => {
    socket.write(REQUEST);
  };
  // Each response is small enough to arrive in one read.
  const onread = { buffer: Buffer.alloc(4096), callback: send };
  const socket = net.connect({ port: Number(process.argv[2]), host: '127.0.0.1', onread }, send);
  socket.on('error', () => socket.destroy());
}
setTimeout(() => process.exit(), TIME_LIMIT).unref();
