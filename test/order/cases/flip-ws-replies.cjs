// flips: "reply to a" < "reply to b"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const pbkdf2 = require('node:util').promisify(require('node:crypto').pbkdf2);
const io = (slow) => pbkdf2('p', 's', slow ? 4e5 : 1, 32, 'sha256'); // any I/O, fast or slow
// One connection keeps its messages in order, but the server answers each when it is ready.
const { WebSocket, WebSocketServer } = require('ws');
const server = new WebSocketServer({ host: '127.0.0.1', port: 0 }, () => {
  const client = new WebSocket(`ws://127.0.0.1:${server.address().port}`);
  let left = 2;
  client.on('open', () => {
    client.send('a');
    client.send('b');
  });
  client.on('message', (id) => {
    console.log(`reply to ${id}`);
    if (--left === 0) client.close();
  });
  client.on('close', () => server.close());
});
server.on('connection', (socket) => {
  socket.on('message', async (id) => {
    await io((String(id) === 'a') === F);
    socket.send(id);
  });
});
