// fixed: "source end" < "sink finish"; "gzip data" < "sink finish"; "sink finish" < "pipeline done"; "source end" < "pipeline done"
const fs = require('node:fs');
const source = fs.createReadStream(__filename).on('end', () => console.log('source end'));
const gzip = require('node:zlib').createGzip();
const sink = fs.createWriteStream('out.gz').on('finish', () => console.log('sink finish'));
require('node:stream/promises')
  .pipeline(source, gzip, sink)
  .then(() => console.log('pipeline done'));
gzip.on('data', () => console.log('gzip data'));
