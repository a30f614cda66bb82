// fixed: "asks for 2" < "batch 1,2"; "batch 1,2" < "has 1"; "has 1" < "has 2"; "has 2" < "batch 3"; "batch 3" < "has 3"
const fs = require('node:fs/promises');
// Unrelated work in flight.
(async () => {
  for (let i = 0; i < 30; i++) await fs.readdir('.');
})();

const DataLoader = require('dataloader');
const users = new DataLoader(async (ids) => {
  await fs.stat(__filename);
  console.log(`batch ${ids}`);
  return ids;
});
async function resolveUser(id) {
  console.log(`asks for ${id}`);
  await users.load(id);
  console.log(`has ${id}`);
}
Promise.all([resolveUser(1), resolveUser(2)]).then(() => resolveUser(3));
