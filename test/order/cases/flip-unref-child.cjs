// flips: "helper exited" < "shutting down"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const child = require('node:child_process').spawn('sleep', [F ? '0.7' : '0'], { stdio: 'ignore' });
child.on('exit', () => console.log('helper exited')).unref();
setTimeout(() => {}, 350);
process.once('beforeExit', () => {
  console.log('shutting down');
  setTimeout(() => {}, 900);
});
