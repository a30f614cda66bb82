// Right: process.exit() at line 9 ended the process while the log stream's open/write (lines 5, 8) was still pending.
const fs = require('node:fs');
const file = `${require('node:os').tmpdir()}/exit-drops-log.txt`;
fs.rmSync(file, { force: true });
const log = fs.createWriteStream(file);
process.on('exit', () => console.log(`log has ${fs.existsSync(file) ? fs.statSync(file).size : 0} bytes`));
fs.stat('no-such-config', function loaded() {
  log.write('fatal: no config\n', () => console.log('flushed'));
  process.exit(1);
});
