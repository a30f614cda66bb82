// needs: engine.io@1.4.0 engine.io-client@1.6.11
// https://github.com/socketio/engine.io/issues/284
// What the server sends just before closing is lost if the client is in the middle of upgrading.
const http = require('node:http');
const engine = require('engine.io');
const connect = require('engine.io-client');

function fail(why) {
  console.error('RACE:', why);
  process.exit(1);
}

const server = http.createServer();
engine.attach(server).on('connection', (peer) => {
  setTimeout(() => {
    peer.send('goodbye');
    peer.close();
  }, 300);
});
server.listen(0, '127.0.0.1', () => {
  const client = connect(`ws://127.0.0.1:${server.address().port}`);
  client.on('message', () => process.exit(0));
  client.on('close', (reason) => fail(`closed without the last message (${reason})`));
});
