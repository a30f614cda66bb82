// Each writeFile is open(truncate), write, close; two of them interleave on the thread pool.
const fs = require('node:fs');
const dir = fs.mkdtempSync(require('node:path').join(require('node:os').tmpdir(), 'h-bugs-'));
const file = `${dir}/state.json`;
let left = 2;
function saved(name) {
  console.log(`saved:${name}`);
  if (--left) return;
  const text = fs.readFileSync(file, 'utf8');
  try {
    console.log(`file:${JSON.parse(text).v}`);
  } catch {
    console.log('file:corrupt');
  }
  fs.rmSync(dir, { recursive: true });
}
fs.writeFile(file, JSON.stringify({ v: 'old', pad: 'xxxxxxxx' }), function savedOld() {
  saved('old');
});
fs.writeFile(file, JSON.stringify({ v: 'new' }), function savedNew() {
  saved('new');
});
