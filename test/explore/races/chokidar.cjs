// needs: chokidar@3.5.1
// https://github.com/paulmillr/chokidar/issues/1112
// A new folder is listed first and watched afterwards. A file made in between is never reported.
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const chokidar = require('chokidar');

function fail(why) {
  console.error('RACE:', why);
  process.exit(1);
}

const dir = fs.mkdtempSync(path.join(os.tmpdir(), 'race-'));
process.on('exit', () => fs.rmSync(dir, { recursive: true, force: true, maxRetries: 3 }));
const folder = path.join(dir, 'inbox');

// The watcher is not persistent: work in flight keeps the process alive, so late is not lost.
const watcher = chokidar.watch(dir, { persistent: false });
watcher.on('add', () => process.exit(0));
watcher.once('ready', () => {
  fs.mkdirSync(folder);
  setTimeout(() => {
    fs.writeFileSync(path.join(folder, 'letter'), 'hello');
    setTimeout(() => {}, 600);
  }, 100);
});
process.on('beforeExit', () => fail('the new file was never reported'));
