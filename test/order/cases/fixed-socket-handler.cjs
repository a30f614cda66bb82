// fixed: "begin" < "step"; "step" < "finished"; "finished" < "deferred"
const http = require('node:http');
const log = (m) => console.log(m);
const server = http
  .createServer((_req, res) => {
    setImmediate(() => log('deferred'));
    log('begin');
    Promise.resolve().then(() => log('finished'));
    log('step');
    res.end();
  })
  .listen(0, '127.0.0.1', () =>
    http.get({ host: '127.0.0.1', port: server.address().port, agent: false }, (res) => {
      res.resume();
      server.close();
    }),
  );
