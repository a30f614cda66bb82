// needs: proper-lockfile@4.1.2
// https://github.com/moxystudio/node-proper-lockfile/issues/121
// Two callers find a lock stale. The slower one removes the lock that the faster has just taken.
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { lock } = require('proper-lockfile');

function fail(why) {
  console.error('RACE:', why);
  process.exit(1);
}

const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'race-'));
process.on('exit', () => fs.rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
const file = path.join(dir, 'data');
fs.writeFileSync(file, '');
fs.mkdirSync(`${file}.lock`);
fs.utimesSync(`${file}.lock`, 1, 1);

let holders = 0;
async function contend() {
  try {
    await lock(file);
  } catch (error) {
    if (error.code === 'ELOCKED') return;
    throw error;
  }
  if (++holders > 1) fail('two callers hold the lock');
}
contend();
setTimeout(contend, 60);
