const assert = require('node:assert');
const fs = require('node:fs/promises');
const file = `${require('node:os').tmpdir()}/settings-${process.pid}`;

async function save(text) {
  await fs.writeFile(`${file}.${text}`, text);
  await fs.rename(`${file}.${text}`, file);
}

save('old');
setTimeout(save, 50, 'new');

process.once('beforeExit', async () => {
  const text = await fs.readFile(file, 'utf8');
  await fs.rm(file);
  assert(text === 'new', 'the older write won');
});
