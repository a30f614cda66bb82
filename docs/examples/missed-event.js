// The connection says 'ready' from a tick, and its caller listens only after an await.
const { EventEmitter, once } = require('node:events');

async function connect() {
  const connection = new EventEmitter();
  process.nextTick(function announce() {
    connection.emit('ready');
  });
  return connection;
}

async function main() {
  const connection = await connect();
  console.log('waiting');
  await once(connection, 'ready');
  console.log('ready');
}

main();
