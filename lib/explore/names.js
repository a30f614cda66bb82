'use strict';
// How a run's processes find what they share. Every Node from 12 on runs this file.

module.exports = {
  // The run's folder. The variable also marks the run's processes.
  RUN_VARIABLE: 'LOOPTRACE_RUN',
  // The name of the next process that is started, as in `main.2.1`.
  NAME_VARIABLE: 'LOOPTRACE_PROCESS',
  ORDERS_FILE: 'orders.json',
  // One 64-bit number, to which each thread adds its delays.
  TOTAL_FILE: 'total',
  // The files that take the program's output.
  OUTPUTS: ['stdout', 'stderr'],
};
