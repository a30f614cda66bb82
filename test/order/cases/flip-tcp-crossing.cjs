// flips: "server got hello" < "client got banner"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const pbkdf2 = require('node:util').promisify(require('node:crypto').pbkdf2);
const io = (slow) => pbkdf2('p', 's', slow ? 4e5 : 1, 32, 'sha256'); // any I/O, fast or slow
const net = require('node:net');
const server = net.createServer({ allowHalfOpen: true }, (socket) => {
  socket.once('data', () => console.log('server got hello'));
  io(!F).then(() => socket.end('banner'));
  server.close();
});
server.listen(0, '127.0.0.1', () => {
  const client = net.connect({
    host: '127.0.0.1',
    port: server.address().port,
    allowHalfOpen: true,
  });
  client.once('data', () => console.log('client got banner'));
  client.on('connect', () => io(F).then(() => client.end('hello')));
});
