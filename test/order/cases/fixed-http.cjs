// fixed: "sent" < "server got"; "server got" < "response"; "response" < "body"; "body" < "response end"; "response end" < "server closed"
const http = require('node:http');
const server = http
  .createServer((_req, res) => {
    console.log('server got');
    res.end('x');
  })
  .listen(0, '127.0.0.1', () => {
    console.log('sent');
    http.get({ host: '127.0.0.1', port: server.address().port, agent: false }, (res) => {
      console.log('response');
      res.on('data', () => console.log('body'));
      res.on('end', () => {
        console.log('response end');
        server.close(() => console.log('server closed'));
      });
    });
  });
