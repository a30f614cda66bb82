// flips: "closed" < "grace over"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const net = require('node:net');
const server = net
  .createServer((s) => s.resume())
  .listen(0, '127.0.0.1', () => {
    const client = net.connect(server.address().port, '127.0.0.1', () =>
      setTimeout(() => client.end(), F ? 700 : 1),
    );
    setTimeout(() => {
      server.close(() => console.log('closed'));
      setTimeout(() => console.log('grace over'), 100);
    }, 300);
  });
