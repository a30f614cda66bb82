// flips: "out" < "err"; "out" < "exit"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const child = require('node:child_process').spawn('sh', [
  '-c',
  `(sleep ${F ? 0.6 : 0}; echo o) & sleep 0.3; echo e >&2`,
]);
child.stdout.on('data', () => console.log('out'));
child.stderr.on('data', () => console.log('err'));
child.on('exit', () => console.log('exit'));
