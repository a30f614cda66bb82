// fixed: "header taken" < "flushed"; "flushed" < "body taken"; "body taken" < "gzip finished"; "gzip finished" < "unpacked"
const fs = require('node:fs/promises');
// Unrelated work in flight.
(async () => {
  for (let i = 0; i < 30; i++) await fs.readdir('.');
})();

const zlib = require('node:zlib');
const chunks = [];
const gzip = zlib.createGzip().on('data', (chunk) => chunks.push(chunk));
gzip.write('header', () => console.log('header taken'));
gzip.flush(() => console.log('flushed'));
gzip.write('body', () => console.log('body taken'));
gzip.end();
require('node:stream').finished(gzip, () => {
  console.log('gzip finished');
  zlib.gunzip(Buffer.concat(chunks), () => console.log('unpacked'));
});
