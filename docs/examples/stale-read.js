// Two requests race to fill one slot. DELAY sets how slow the first one is, in milliseconds.
let shown;

function search(query, delay) {
  setTimeout(function show() {
    shown = query;
    console.log(`showing ${query}`);
  }, delay);
}

search('lo', Number(process.env.DELAY ?? 10));
search('loop', 100);
process.on('exit', () => {
  process.exitCode = shown === 'loop' ? 0 : 1;
});
