// fixed: "posting" < "received 1"; "received 1" < "received 2"; "received 2" < "acknowledged"; "acknowledged" < "port closed"
const { port1, port2 } = new MessageChannel();
port2.on('message', (n) => {
  console.log(`received ${n}`);
  if (n === 2) port2.postMessage('ack');
});
port2.on('close', () => console.log('port closed'));
port1.on('message', () => {
  console.log('acknowledged');
  port1.close();
});
require('node:fs').stat(__filename, () => {
  console.log('posting');
  port1.postMessage(1);
  setTimeout(() => port1.postMessage(2), 5);
});
