// A debounce timer started by one test changes shared state while the next one runs.
let saves = 0;
const edit = () =>
  setTimeout(function autosave() {
    saves++;
    console.log('autosave');
  }, 10);
const tests = {
  async edits() {
    edit();
    return true;
  },
  async idle() {
    await new Promise((resolve) => setTimeout(resolve, 60));
    return saves === 0;
  },
};
(async function runner() {
  for (const [name, body] of Object.entries(tests)) {
    saves = 0;
    console.log(`begin:${name}`);
    console.log(((await body()) ? 'pass:' : 'FAIL:') + name);
  }
})();
