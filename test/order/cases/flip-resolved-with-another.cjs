// flips: "read" < "answered"
// Two timers each resolve one promise with another. FLIP=1 lets the settled one win.
let answer;
const read = new Promise((resolve) =>
  setTimeout(() => {
    console.log('read');
    resolve();
  }, 120),
);
read.then(() => {});
setTimeout(() => answer(Promise.resolve()), 40);
if (process.env.FLIP) for (const end = Date.now() + 50; Date.now() < end; );
setTimeout(() => answer(read), 1);
new Promise((resolve) => {
  answer = resolve;
}).then(() => console.log('answered'));
