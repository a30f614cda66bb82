// flips: "handled a" < "handled b"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const pbkdf2 = require('node:util').promisify(require('node:crypto').pbkdf2);
const io = (slow) => pbkdf2('p', 's', slow ? 4e5 : 1, 32, 'sha256'); // any I/O, fast or slow
// Both requests are sent at once; each is held by its own password check.
const app = require('fastify')();
app.addHook('preHandler', async (request) => {
  await io((request.params.id === 'a') === F);
});
app.get('/:id', async (request) => {
  console.log(`handled ${request.params.id}`);
  return 'ok';
});
Promise.all([app.inject('/a'), app.inject('/b')]).then(() => app.close());
