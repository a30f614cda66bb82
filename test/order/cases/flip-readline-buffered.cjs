// flips: "line two" < "progress drawn"
const F = !!process.env.FLIP; // FLIP=1 changes timing only
const { setTimeout: sleep } = require('node:timers/promises');
const script = `echo one; sleep ${F ? 0.35 : 0}; echo two`;
const child = require('node:child_process').spawn('sh', ['-c', script]);
(async () => {
  for await (const line of require('node:readline').createInterface({ input: child.stdout })) {
    console.log(`line ${line}`);
    if (line !== 'one') continue;
    await sleep(170);
    setImmediate(() => console.log('progress drawn'));
  }
})();
