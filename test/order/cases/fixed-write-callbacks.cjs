// fixed: "wrote 1" < "wrote 2"; "wrote 2" < "wrote 3"; "wrote 3" < "log ended"; "log ended" < "log closed"
const fs = require('node:fs/promises');
// Unrelated work in flight.
const beat = setInterval(() => fs.stat('.'), 2);
fs.readdir('.').then(() => setTimeout(clearInterval, 100, beat));

const log = require('node:fs').createWriteStream('app.log');
log.write('1\n', () => console.log('wrote 1'));
log.write('2\n', () => console.log('wrote 2'));
fs.stat(__filename).then(() => {
  log.write('3\n', () => console.log('wrote 3'));
  log.end(() => console.log('log ended'));
});
log.on('close', () => {
  console.log('log closed');
  fs.rm('app.log');
});
