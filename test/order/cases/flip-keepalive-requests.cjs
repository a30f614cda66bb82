// flips: "server saw /a" < "server saw /b"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 3e5 : 1, 32, 'sha256', cb); // any I/O, fast or slow
const http = require('node:http');
const agent = new http.Agent({ keepAlive: true });
let left = 2;
const server = http
  .createServer((req, res) => {
    console.log(`server saw ${req.url}`);
    res.end();
  })
  .listen(0, '127.0.0.1', () => {
    const get = (path) =>
      http.get({ host: '127.0.0.1', port: server.address().port, path, agent }, (res) =>
        res.resume().on('end', () => {
          if (--left === 0) {
            agent.destroy();
            server.close();
          }
        }),
      );
    io(F, () => get('/a'));
    io(!F, () => get('/b'));
  });
