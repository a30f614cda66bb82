const { setTimeout: roundTrip } = require('node:timers/promises');

const balances = new Map();
const store = {
  get: (key) => roundTrip(30, balances.get(key) ?? 0),
  set: (key, value) => roundTrip(30).then(() => balances.set(key, value)),
};

async function credit(account, amount) {
  const balance = await store.get(account);
  await store.set(account, balance + amount);
  return balance + amount;
}

const server = require('node:http').createServer(async function onCredit(request, response) {
  const { account, amount } = Object.fromEntries(new URLSearchParams(request.url.split('?')[1]));
  console.log(`${account} has ${await credit(account, Number(amount))}`);
  response.end();
});

// Fifty credits at once, two of them to one account.
server.listen(0, '127.0.0.1', async () => {
  const url = `http://127.0.0.1:${server.address().port}/credit`;
  const send = (_, i) =>
    fetch(`${url}?account=a${i === 21 ? 20 : i}&amount=${100 + i}`, { method: 'POST' });
  await Promise.all(Array.from({ length: 50 }, send));
  server.close();
});
