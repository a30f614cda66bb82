// fixed: "saved" < "caller continues"
const fs = require('node:fs/promises');
async function save() {
  await fs.stat(__filename);
  console.log('saved');
}
async function service() {
  return save();
}
(async () => {
  await service();
  console.log('caller continues');
})();
