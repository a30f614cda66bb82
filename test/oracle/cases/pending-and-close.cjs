// A socket shutdown completes in a pending pass, after poll or after timers; then comes the close phase.
const net = require('node:net');
const server = net
  .createServer((peer) => peer.resume())
  .listen(0, '127.0.0.1', () => {
    const socket = net.connect(server.address().port, '127.0.0.1', () => {
      console.log('connected');
      socket.end(() => {
        console.log('ended-from-poll');
        Promise.resolve().then(() => console.log('ended-from-poll:then'));
      });
    });
    socket.resume().on('close', () => {
      console.log('closed');
      process.nextTick(() => console.log('closed:tick'));
      const second = net.connect(server.address().port, '127.0.0.1').resume();
      setTimeout(() => second.end(() => console.log('ended-from-timer')), 20);
      second.on('close', () => server.close());
    });
  });
