// fixed: "edit 2" < "saving"; "saving" < "file written"; "leading draw" < "trailing draw"
const fs = require('node:fs/promises');
const save = require('lodash/debounce')(async () => {
  console.log('saving');
  await fs.stat(__filename);
  console.log('file written');
}, 20);
let draws = 0;
const draw = require('lodash/throttle')(
  () => console.log(draws++ ? 'trailing draw' : 'leading draw'),
  20,
);
for (const n of [1, 2]) {
  console.log(`edit ${n}`);
  save();
  draw();
}
