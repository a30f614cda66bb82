// fixed: "A" < "B"
process.on('exit', () => console.log('B'));
require('node:child_process').exec('true', () => console.log('A'));
