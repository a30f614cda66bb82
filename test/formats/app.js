'use strict';
// The program that the sample traces are of. A format version's samples are never made again: they
// stand for the files that users have.

const { mark } = require('looptrace');

mark('script');
clearTimeout(setTimeout(mark, 1000, 'never'));
require('node:fs').stat('.', function onStat() {
  mark('stat');
  Promise.resolve().then(() => mark('promise'));
  process.nextTick(() => mark('tick'));
  setImmediate(async function chain() {
    for (let step = 0; step < 100; step++) await null;
    mark('é'.repeat(600));
    setTimeout(function stall() {
      for (const end = Date.now() + 400; Date.now() < end; );
      mark('stalled');
      // One sample is of a process that was killed.
      if (process.argv[2] === 'kill') process.kill(process.pid, 'SIGKILL');
    }, 5);
  });
});
