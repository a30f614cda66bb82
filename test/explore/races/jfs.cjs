// needs: jfs@0.3.0
// https://github.com/flosse/json-file-store/issues/22
// Each save writes a temporary file and renames it, so an earlier save can land last.
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const Store = require('jfs');

function fail(why) {
  console.error('RACE:', why);
  process.exit(1);
}

const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'race-'));
process.on('exit', () => fs.rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
const store = new Store(dir);

let saved = 0;
function save(revision) {
  store.save('draft', { revision }, (error) => {
    if (error) throw error;
    if (++saved === 2 && store.getSync('draft').revision !== 2) fail('the older revision won');
  });
}
save(1);
setTimeout(save, 60, 2);
