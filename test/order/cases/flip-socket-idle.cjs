// flips: "heartbeat sent" < "peer is idle"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const execFile = require('node:util').promisify(require('node:child_process').execFile);
const io = (slow) => execFile('sleep', [slow ? '0.35' : '0']); // any I/O, fast or slow
const net = require('node:net');
const server = net.createServer((socket) => {
  socket.resume().setTimeout(180, () => {
    console.log('peer is idle');
    socket.end();
    server.close();
  });
});
server.listen(0, '127.0.0.1', async () => {
  const client = net.connect({
    host: '127.0.0.1',
    port: server.address().port,
    allowHalfOpen: true,
  });
  await io(F);
  console.log('heartbeat sent');
  client.write('beat');
  require('node:stream').finished(client.resume(), { writable: false }, () => client.end());
});
