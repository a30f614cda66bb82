// fixed: "bound" < "resolved"; "resolved" < "got ping"; "got ping" < "got pong"; "got pong" < "client closed"
const dgram = require('node:dgram');
const server = dgram.createSocket('udp4', (_message, peer) => {
  console.log('got ping');
  server.send('pong', peer.port, peer.address);
});
const client = dgram.createSocket('udp4', () => {
  console.log('got pong');
  client.close(() => console.log('client closed'));
  server.close();
});
client.bind(0, '127.0.0.1');
server.bind(0, '127.0.0.1', () => {
  console.log('bound');
  require('node:dns').lookup('localhost', 4, (_error, address) => {
    console.log('resolved');
    client.send('ping', server.address().port, address);
  });
});
