// needs: ws@1.1.1
// mended in: ws@8.18.0
// https://github.com/websockets/ws/issues/799
// A message that is still being inflated when the peer hangs up is dropped.
const http = require('node:http');
const WebSocket = require('ws');

function fail(why) {
  console.error('RACE:', why);
  process.exit(1);
}

const perMessageDeflate = { threshold: 0 };
const server = http.createServer();
new WebSocket.Server({ server, perMessageDeflate }).on('connection', (peer) => {
  peer.send('goodbye', () => setTimeout(() => peer.terminate(), 60));
});
server.listen(0, '127.0.0.1', () => {
  const client = new WebSocket(`ws://127.0.0.1:${server.address().port}`, { perMessageDeflate });
  let received = false;
  client.on('message', () => {
    received = true;
  });
  client.on('close', () => (received ? process.exit(0) : fail('the last message was lost')));
});
