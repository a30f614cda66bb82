// 'connect' and 'ready' are emitted by one native callback, with no drain between them.
const net = require('node:net');
const { once } = require('node:events');
const server = net.createServer(function onConn(peer) {
  peer.end();
  server.close();
});
server.listen(0, '127.0.0.1', async function client() {
  const socket = net.connect(server.address().port, '127.0.0.1').resume();
  await once(socket, 'connect');
  console.log('got-connect');
  await once(socket, 'ready');
  console.log('got-ready');
});
process.on('exit', function bye(code) {
  console.log(`exit:${code}`);
});
