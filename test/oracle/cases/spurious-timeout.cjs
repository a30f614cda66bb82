// The reply is in the kernel buffer long before the deadline, but timers run before the next poll.
const net = require('node:net');
const block = (ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms);
let deadline;
const server = net.createServer(function onConn(peer) {
  peer.once('data', function onRequest() {
    peer.end('pong');
    console.log('reply-sent');
    server.close();
    setImmediate(function renderReport() {
      block(150);
      console.log('blocked-150ms');
    });
  });
});
server.listen(0, '127.0.0.1', function onListen() {
  const socket = net.connect(server.address().port, '127.0.0.1', function onConnect() {
    deadline = setTimeout(function onDeadline() {
      console.log('TIMEOUT');
    }, 100);
    socket.write('ping');
  });
  socket.on('data', function onReply() {
    clearTimeout(deadline);
    console.log('reply-read');
  });
});
