'use strict';
// One measured process: node subject.js WORKLOAD CONTENDER WARM_UP COUNT [CALLGRIND_ADDON]

const fs = require('node:fs');
const contenders = require('./contenders');
const workloads = require('./workloads');

const WARM_UP_ROUNDS = 4;

const [workload, contender, warmUp, count, callgrindAddon] = process.argv.slice(2);
const { run } = workloads[workload];
const callgrind = callgrindAddon && require(callgrindAddon);

function measure() {
  const before = process.cpuUsage();
  callgrind?.start();
  run(Number(count), () => {
    callgrind?.stop();
    const { user, system } = process.cpuUsage(before);
    fs.writeSync(1, `result ${JSON.stringify({ cpu: user + system })}\n`);
    process.exit();
  });
}

// The end of a round takes paths that V8 has not seen, so one round alone would leave code to be
// compiled again in the measured one.
function warmUpFor(rounds) {
  if (rounds === 0) measure();
  else run(Math.ceil(warmUp / WARM_UP_ROUNDS), () => warmUpFor(rounds - 1));
}

contenders[contender].setUp?.();
warmUpFor(WARM_UP_ROUNDS);
