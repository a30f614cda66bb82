// The first line of each case is replaced by the imports of one runner; see ../support.js.
let saves = 0;

// It is long enough for the next test to have begun on a slow machine.
const DEBOUNCE = 300;

function autosave() {
  saves++;
}

const edit = () => setTimeout(autosave, DEBOUNCE);

it('edits', async () => {
  edit();
});

it('idle', async () => {
  await new Promise((resolve) => setTimeout(resolve, DEBOUNCE + 50));
  assert.equal(saves, 0);
});
