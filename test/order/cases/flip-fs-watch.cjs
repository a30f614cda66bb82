// flips: "saving styles" < "rebuild starts"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const pbkdf2 = require('node:util').promisify(require('node:crypto').pbkdf2);
const io = (slow) => pbkdf2('p', 's', slow ? 4e5 : 1, 32, 'sha256'); // any I/O, fast or slow
const fs = require('node:fs');
const dir = fs.mkdtempSync('watched-');
process.on('exit', () => fs.rmSync(dir, { recursive: true }));
const watcher = fs.watch(dir).once('change', () => {
  console.log('rebuild starts');
  watcher.close();
});
async function save(name, slow) {
  await io(slow);
  console.log(`saving ${name}`);
  await fs.promises.writeFile(`${dir}/${name}`, 'x');
}
save('styles', F);
save('script', !F);
