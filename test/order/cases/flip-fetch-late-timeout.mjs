// flips: "report built" < "request over"
import { execFile } from 'node:child_process';
import { once } from 'node:events';
import http from 'node:http';
import { promisify } from 'node:util';

const F = !!process.env.FLIP; // FLIP=1 changes timing only
const server = http.createServer((_request, response) => report.then(() => response.end('report')));
await once(server.listen(0, '127.0.0.1'), 'listening');
const url = `http://127.0.0.1:${server.address().port}`;
const request = fetch(url, { signal: AbortSignal.timeout(250) });
const report = promisify(execFile)('sleep', [F ? '0.4' : '0']).then(() =>
  console.log('report built'),
);
try {
  await (await request).text();
} catch {}
console.log('request over');
await report;
// The deadline passes before the end, when there is nothing left to abort.
await new Promise((resolve) => setTimeout(resolve, 300));
server.close();
server.closeAllConnections();
