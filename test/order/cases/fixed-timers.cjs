// fixed: "beat 1" < "beat 2"
let n = 0;
const beat = setInterval(() => {
  console.log(`beat ${++n}`);
  if (n === 2) clearInterval(beat);
}, 7);
