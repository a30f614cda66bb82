// fixed: "client open" < "server got one"; "server got one" < "server got two"; "server got two" < "echo of two"; "echo of one" < "echo of two"; "echo of two" < "client closed"
const { WebSocket, WebSocketServer } = require('ws');
const server = new WebSocketServer({ host: '127.0.0.1', port: 0 }, () => {
  const client = new WebSocket(`ws://127.0.0.1:${server.address().port}`);
  client.on('open', () => {
    console.log('client open');
    client.send('one');
    client.send('two');
  });
  client.on('message', (text) => {
    console.log(`echo of ${text}`);
    if (String(text) === 'two') client.close();
  });
  client.on('close', () => {
    console.log('client closed');
    server.close();
  });
});
server.on('connection', (socket) => {
  socket.on('message', (text) => {
    console.log(`server got ${text}`);
    socket.send(text);
  });
});
