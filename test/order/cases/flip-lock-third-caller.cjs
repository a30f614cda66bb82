// flips: "A" < "B"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const io = (slow, cb) => require('node:crypto').pbkdf2('p', 's', slow ? 1e6 : 1, 32, 'sha256', cb); // any I/O, fast or slow
let tail = Promise.resolve();
const lock = (job) => (tail = tail.then(job));
const log = (resolve) => resolve(console.log('B'));
setTimeout(() => lock(() => console.log('A')), 30);
setTimeout(() => lock(() => {}), 30);
io(!F, () => lock(() => new Promise((resolve) => setTimeout(log, 30, resolve))));
