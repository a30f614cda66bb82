'use strict';
// A Fastify service with an incident behind each route, for the preload to record.

const { setTimeout: sleep } = require('node:timers/promises');
const fastify = require('fastify');
const { mark } = require('../..');

const app = fastify();
const cache = [];
let balance = 0;

function scoreRow() {
  for (const end = performance.now() + 7; performance.now() < end; ); // the spike
}

app.get('/', async () => ({ hello: 'world' }));

app.get('/spike', async function report() {
  for (let row = 0; row < 60; row++) scoreRow(await row);
  return 'done';
});

app.get('/crash', async () => {
  setTimeout(function flush() {
    require('node:fs').readFileSync('/no/such/secret-4711'); // the crash
  });
  return 'done';
});

app.get('/leak', async () => {
  setInterval(() => cache.push(Array.from({ length: 5000 }, (_, id) => ({ id }))), 1);
  return 'done';
});

app.get('/hang', async function retry() {
  for (;;) await null; // the hang
});

app.get('/credit/:who', async function credit({ params: { who } }) {
  const before = balance;
  await sleep(20); // the wait
  balance = before + 1;
  mark(`${who} wrote`);
  return balance;
});

app.get('/deadlock', async function order() {
  const lock = new Promise(() => {});
  console.log('locking');
  await lock; // the deadlock
});

app.get('/memory', async () => {
  gc();
  return process.memoryUsage();
});

app.listen({ port: 0, host: '127.0.0.1' }).then(() => console.log(app.server.address().port));
