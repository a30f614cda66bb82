'use strict';
// What each way of tracing adds to each workload, as a ratio to the untraced run.

const { cpuTime, instructions, timedCount } = require('./measure');
const { median, printTable, ratio, whole, withSpread } = require('./tables');

async function countInstructions({ workloads, contenders, profiles }) {
  const names = ['untraced', ...contenders];
  const columns = [];
  for (const workload of workloads) {
    const counts = [];
    for (const name of names) counts.push(await instructions(workload, name, profiles));
    columns.push(counts.map((count, row) => (row === 0 ? whole(count) : ratio(count / counts[0]))));
  }
  const rows = names.map((name, row) => [name, ...columns.map((column) => column[row])]);
  printTable('User-space instructions for one operation', ['', ...workloads], rows);
}

// The untraced run comes first in one round and second in the next, so that the machine's drift
// cancels. Both do as many operations, since warm-up and heap growth depend on the count.
async function timePairs(workload, contenders, rounds) {
  const baselines = [];
  const ratios = new Map(contenders.map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    for (const name of contenders) {
      const count = timedCount(workload, name);
      const times = {};
      for (const side of round % 2 ? [name, 'untraced'] : ['untraced', name]) {
        times[side] = await cpuTime(workload, side, count);
      }
      baselines.push(times.untraced);
      ratios.get(name).push(times[name] / times.untraced);
    }
  }
  return [
    `${whole(median(baselines))} ns`,
    ...contenders.map((name) => withSpread(ratios.get(name))),
  ];
}

async function timeCpu({ workloads, contenders, rounds }) {
  const columns = [];
  for (const workload of workloads) columns.push(await timePairs(workload, contenders, rounds));
  const rows = ['untraced', ...contenders].map((name, row) => [
    name,
    ...columns.map((column) => column[row]),
  ]);
  printTable(`CPU time for one operation, over ${rounds} pairs`, ['', ...workloads], rows);
}

module.exports = { countInstructions, timeCpu };
