// fixed: "stop requested" < "abort heard"; "abort heard" < "ticker stopped"; "ticker stopped" < "deadline passed"; "deadline passed" < "request failed"
import { once } from 'node:events';
import { stat } from 'node:fs/promises';
import http from 'node:http';
import { setInterval as every } from 'node:timers/promises';

const app = new EventTarget();
const controller = new AbortController();
app.addEventListener('stop', () => controller.abort());
controller.signal.addEventListener('abort', () => console.log('abort heard'));
stat('.').then(() => {
  console.log('stop requested');
  app.dispatchEvent(new Event('stop'));
});
try {
  for await (const _ of every(5, null, { signal: controller.signal }));
} catch {
  console.log('ticker stopped');
}

// The server never answers, so only the deadline can end the request.
const server = http.createServer(() => {}).listen(0, '127.0.0.1');
await once(server, 'listening');
const signal = AbortSignal.timeout(100);
signal.addEventListener('abort', () => console.log('deadline passed'));
await fetch(`http://127.0.0.1:${server.address().port}`, { signal }).catch(() =>
  console.log('request failed'),
);
server.close();
server.closeAllConnections();
