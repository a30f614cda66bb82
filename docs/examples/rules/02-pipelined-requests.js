// Two requests that arrive in one read are handled with no drain between them.
const http = require('node:http');
const net = require('node:net');

const server = http.createServer((request, response) => {
  console.log(`request ${request.url}`);
  process.nextTick(() => console.log(`tick ${request.url}`));
  response.end();
});
server.listen(0, '127.0.0.1', () => {
  const socket = net.connect(server.address().port, '127.0.0.1').resume();
  socket.write('GET /a HTTP/1.1\r\nHost: x\r\n\r\nGET /b HTTP/1.0\r\n\r\n');
  socket.on('close', () => server.close());
});
