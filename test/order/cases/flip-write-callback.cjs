// flips: "written" < "next turn"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
// The same 150 kB write: Node calls back from a tick if the kernel takes it at once, else when the reader has caught up.
const { spawn } = require('node:child_process');
const child = spawn('sh', ['-c', `sleep ${F ? 1 : 0}; cat >/dev/null`], {
  stdio: ['pipe', 'ignore', 'ignore'],
});
const block = Buffer.alloc(150e3);
child.stdin.write(block);
setTimeout(() => {
  child.stdin.write(block, () => {
    console.log('written');
    child.stdin.end();
  });
  setImmediate(() => console.log('next turn'));
}, 500);
