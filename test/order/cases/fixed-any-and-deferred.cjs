// fixed: "mirror a failed" < "no mirror left"; "mirror b failed" < "no mirror left"; "origin answered" < "download starts"
const fs = require('node:fs/promises');
function withResolvers() {
  const deferred = {};
  deferred.promise = new Promise((resolve, reject) => Object.assign(deferred, { resolve, reject }));
  return deferred;
}
async function mirror(name) {
  await fs.stat(__filename);
  console.log(`mirror ${name} failed`);
  throw new Error(name);
}
const located = withResolvers();
located.promise.then(() => console.log('download starts'));
Promise.any([mirror('a'), mirror('b')]).catch(async () => {
  console.log('no mirror left');
  await fs.stat(__filename);
  console.log('origin answered');
  located.resolve();
});
