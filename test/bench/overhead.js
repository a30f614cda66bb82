'use strict';
// What each way of tracing adds to each workload, as a ratio to the untraced run.

const { cpuTime, instructions } = require('./measure');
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

// Each contender is compared with the untraced run next to it, before it in one round and after it
// in the next, so that the machine's drift cancels.
async function timePairs(workload, contenders, rounds) {
  const baselines = [];
  const ratios = new Map(contenders.map((name) => [name, []]));
  for (let round = 0; round < rounds; round++) {
    const order = round % 2 ? contenders.toReversed() : contenders;
    for (let i = 0; i < order.length; i += 2) {
      const times = new Map();
      const trio = [order[i], 'untraced', order[i + 1]].filter(Boolean);
      for (const name of round % 2 && trio.length === 2 ? trio.toReversed() : trio) {
        times.set(name, await cpuTime(workload, name));
      }
      baselines.push(times.get('untraced'));
      for (const [name, time] of times) ratios.get(name)?.push(time / times.get('untraced'));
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
