// The first line of each case is replaced by the imports of one runner; see ../support.js.
it('passes, and leaks', () => {
  setTimeout(function forgotten() {}, 300);
});
