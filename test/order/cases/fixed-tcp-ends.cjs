// fixed: "accepted" < "client got banner"; "client got banner" < "server got hello"; "server got hello" < "server hangs up"; "server hangs up" < "client saw end"; "client saw end" < "client closed"
const net = require('node:net');
const server = net.createServer((socket) => {
  console.log('accepted');
  socket.write('banner');
  socket.once('data', () => {
    console.log('server got hello');
    socket.setTimeout(20, () => {
      console.log('server hangs up');
      socket.end();
      server.close();
    });
  });
});
server.listen(0, '127.0.0.1', () => {
  const client = net.connect(server.address().port, '127.0.0.1');
  client.once('data', () => {
    console.log('client got banner');
    client.write('hello');
  });
  client.on('end', () => console.log('client saw end'));
  client.on('close', () => console.log('client closed'));
});
