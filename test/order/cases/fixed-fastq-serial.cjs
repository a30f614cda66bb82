// fixed: "job 1 done" < "job 2 starts"; "job 1 done" < "result 1"; "result 1" < "result 2"; "job 2 done" < "queue drained"
const fs = require('node:fs');
const queue = require('fastq')((n, done) => {
  console.log(`job ${n} starts`);
  fs.stat(__filename, () => {
    console.log(`job ${n} done`);
    done(null);
  });
}, 1);
queue.drain = () => console.log('queue drained');
for (const n of [1, 2]) queue.push(n, () => console.log(`result ${n}`));
