// fixed: "reading one" < "stored one"; "stored one" < "reading two"; "stored two" < "import done"
const fs = require('node:fs/promises');
// Unrelated work in flight.
const beat = setInterval(() => fs.stat('.'), 2);
fs.readdir('.').then(() => setTimeout(clearInterval, 100, beat));

const { createReadStream } = require('node:fs');
const { createInterface } = require('node:readline');
(async () => {
  await fs.writeFile('rows.txt', 'one\ntwo\n');
  const input = createReadStream('rows.txt', { highWaterMark: 4 });
  for await (const line of createInterface({ input })) {
    console.log(`reading ${line}`);
    await fs.stat(__filename);
    console.log(`stored ${line}`);
  }
  console.log('import done');
  await fs.rm('rows.txt');
})();
