const { once } = require('node:events');
const server = require('node:http').createServer();

async function main() {
  setInterval(function refreshToken() {}, 3_600_000);
  server.listen('app.sock');
  await once(server, 'ready');
}
main();
setTimeout(() => process.kill(process.pid, 'SIGINT'), 100).unref(); // Ctrl-C
