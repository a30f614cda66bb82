// fixed: "fetched 1" < "used 1"; "used 1" < "fetched 2"; "used 2" < "cursor closed"; "cursor closed" < "loop left"
import { stat } from 'node:fs/promises';

async function* paginate() {
  try {
    for (let page = 1; ; page++) {
      await stat('.');
      console.log(`fetched ${page}`);
      yield page;
    }
  } finally {
    await stat('.');
    console.log('cursor closed');
  }
}
for await (const page of paginate()) {
  await stat('.');
  console.log(`used ${page}`);
  if (page === 2) break;
}
console.log('loop left');
