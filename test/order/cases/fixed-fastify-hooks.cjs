// fixed: "plugin loaded" < "ordering"; "ordering" < "authenticated"; "authenticated" < "handled"; "handled" < "client has reply"; "client has reply" < "app closed"
const fs = require('node:fs/promises');
const http = require('node:http');
const app = require('fastify')();
app.register(async () => {
  await fs.stat(__filename);
  console.log('plugin loaded');
});
async function onRequest() {
  await fs.stat(__filename);
  console.log('authenticated');
}
app.get('/order', { onRequest }, async () => {
  await fs.stat(__filename);
  console.log('handled');
  return 'ok';
});
app.get('/health', () => fs.stat(__filename));
app.addHook('onClose', async () => console.log('app closed'));
const get = (url) =>
  new Promise((resolve) =>
    http.get(url, { agent: false }, (reply) => reply.resume().on('end', resolve)),
  );
app.listen({ host: '127.0.0.1', port: 0 }).then(async (origin) => {
  const health = get(`${origin}/health`); // unrelated work in flight
  console.log('ordering');
  await get(`${origin}/order`);
  console.log('client has reply');
  await health;
  await app.close();
});
