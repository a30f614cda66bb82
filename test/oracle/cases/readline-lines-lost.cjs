// readline starts consuming at creation; lines emitted during an unrelated await are gone.
const readline = require('node:readline');
const { Readable } = require('node:stream');
async function count(name, setup) {
  const lines = readline.createInterface({ input: Readable.from(['one\ntwo\n']) });
  await setup();
  console.log(`${name}:iterating`);
  for await (const line of lines) console.log(`${name}:${line}`);
  console.log(`${name}:done`);
}
(async function main() {
  await null;
  await count('cached', async () => {});
  await count('slow', () => new Promise((resolve) => setImmediate(resolve)));
})().catch((e) => console.log(`error:${e.code}`));
process.on('exit', function bye(code) {
  console.log(`exit:${code}`);
});
