// flips: "second edit" < "first save"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const execFile = require('node:util').promisify(require('node:child_process').execFile);
const io = (slow) => execFile('sleep', [slow ? '0.35' : '0']); // any I/O, fast or slow
let saves = 0;
const save = require('lodash/debounce')(
  () => console.log(saves++ ? 'another save' : 'first save'),
  180,
);
save();
io(F).then(() => {
  console.log('second edit');
  save();
});
