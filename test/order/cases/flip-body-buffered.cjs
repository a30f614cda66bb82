// flips: "got body" < "audit"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const http = require('node:http');
const { setTimeout: sleep } = require('node:timers/promises');
const server = http
  .createServer(async (req, res) => {
    await sleep(150); // authentication
    setImmediate(() => console.log('audit'));
    for await (const _chunk of req) console.log('got body');
    res.end();
  })
  .listen(0, '127.0.0.1', () => {
    const req = http.request(
      { host: '127.0.0.1', port: server.address().port, method: 'POST', agent: false },
      (res) => {
        res.resume();
        server.close();
      },
    );
    req.flushHeaders();
    setTimeout(() => req.end('x'), F ? 700 : 1);
  });
