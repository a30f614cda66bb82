// fixed: "pulled 1" < "mapped 1"; "mapped 2" < "stored 2"; "stored 1" < "stored 2"; "stored 2" < "sink closed"; "sink closed" < "piped"
const fs = require('node:fs/promises');
// Unrelated work in flight.
(async () => {
  for (let i = 0; i < 30; i++) await fs.readdir('.');
})();

let count = 0;
const source = new ReadableStream({
  async pull(controller) {
    await fs.stat(__filename);
    console.log(`pulled ${++count}`);
    controller.enqueue(count);
    if (count === 2) controller.close();
  },
});
const map = new TransformStream({
  transform(n, controller) {
    console.log(`mapped ${n}`);
    controller.enqueue(n);
  },
});
const sink = new WritableStream({
  async write(n) {
    await fs.stat(__filename);
    console.log(`stored ${n}`);
  },
  close: () => console.log('sink closed'),
});
source
  .pipeThrough(map)
  .pipeTo(sink)
  .then(() => console.log('piped'));
