// Both queues are emptied after every callback, even between two of one phase.
function job(name) {
  console.log(name);
  queueMicrotask(() => console.log(`${name}: microtask`));
  process.nextTick(() => console.log(`${name}: tick`));
}
setImmediate(job, 'first');
setImmediate(job, 'second');
