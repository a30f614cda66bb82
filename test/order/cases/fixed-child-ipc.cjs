// fixed: "child says ready" < "child says progress"; "child says progress" < "child says done"; "child says done" < "child exited"
if (process.argv[2] === 'child') {
  process.on('message', () => {
    process.send('progress');
    setTimeout(() => process.send('done'), 5);
  });
  process.send('ready');
} else {
  const child = require('node:child_process').fork(__filename, ['child']);
  child.on('message', (text) => {
    console.log(`child says ${text}`);
    if (text === 'ready') child.send('job');
    if (text === 'done') child.disconnect();
  });
  child.on('exit', () => console.log('child exited'));
}
