// fixed: "fetch 1" < "handled /1"; "handled /1" < "got 1"; "got 1" < "fetch 2"; "fetch 2" < "handled /2"; "fetch 2" < "got 2"; "got 1" < "got 2"

import { once } from 'node:events';
import http from 'node:http';

const server = http
  .createServer((req, res) => {
    console.log(`handled ${req.url}`);
    res.end('x');
  })
  .listen(0, '127.0.0.1');
await once(server, 'listening');
for (const n of [1, 2]) {
  console.log(`fetch ${n}`);
  await (await fetch(`http://127.0.0.1:${server.address().port}/${n}`)).text();
  console.log(`got ${n}`);
}
server.close();
server.closeAllConnections();
