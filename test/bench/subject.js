'use strict';
// One measured process: node subject.js WORKLOAD CONTENDER WARM_UP COUNT

const fs = require('node:fs');
const contenders = require('./contenders');
const workloads = require('./workloads');

const [workload, contender, warmUp, count] = process.argv.slice(2);
const { run } = workloads[workload];

// callgrind is told to write out its counts whenever this is read.
const signalCallgrind = () => process.ppid;

contenders[contender].setUp?.();
run(Number(warmUp), () => {
  signalCallgrind();
  const [before, start] = [process.cpuUsage(), performance.now()];
  run(Number(count), () => {
    const { user, system } = process.cpuUsage(before);
    const seconds = (performance.now() - start) / 1000;
    signalCallgrind();
    fs.writeSync(1, `result ${JSON.stringify({ cpu: user + system, seconds })}\n`);
    process.exit();
  });
});
