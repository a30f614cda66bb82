'use strict';
// The time that each way of reading a trace takes, as traces grow.

const path = require('node:path');
const looptrace = require('../..');
const { inScratch } = require('./measure');
const { median, printTable, whole } = require('./tables');

const MIB = 1024 * 1024;
const SIZES = { small: 64 * 1024, 'default ring': 8 * MIB, 'ten times that': 80 * MIB };
// About what one round takes. At `stacks` the ring must not wrap, or `follow` has no one job to tell.
const BYTES_PER_ROUND = { drains: 18, stacks: 74 };

// Rounds of mixed work that do not all fold into one another.
function keepBusy(rounds) {
  return new Promise((resolve) => {
    let round = 0;
    const step = async () => {
      if (round % 3 === 0) await round;
    };
    function next() {
      if (round % 50 === 0) looptrace.mark(`round ${round}`);
      if (round === Math.floor(rounds / 2)) looptrace.mark('middle');
      if (++round > rounds) return resolve();
      for (let i = round % 4; i > 0; i--) process.nextTick(step);
      step().then(() => setImmediate(next));
    }
    setImmediate(() => next());
  });
}

function bestOf(action) {
  const times = [];
  for (const start = performance.now(); times.length < 5 && performance.now() - start < 2000; ) {
    const before = performance.now();
    action();
    times.push(performance.now() - before);
  }
  const time = median(times);
  return time < 10 ? time.toFixed(1) : whole(time);
}

async function timeAll(detail, bufferSize, file) {
  const recorder = looptrace.start({ detail, bufferSize });
  await keepBusy(Math.floor(bufferSize / BYTES_PER_ROUND[detail]));
  looptrace.mark('end');
  const snapshot = bestOf(() => recorder.snapshot());
  recorder.stop().save(file);

  // Each on a fresh trace, since a trace remembers what it has worked out.
  const fresh = () => looptrace.load(file);
  let count;
  const events = bestOf(() => {
    count = 0;
    for (const event of fresh().events()) count += Number(event.depth >= 0);
  });
  return {
    'events in it': whole(count),
    snapshot,
    load: bestOf(fresh),
    events,
    format: bestOf(() => fresh().format()),
    why: bestOf(() => fresh().why('middle', 'end')),
    follow: detail === 'drains' ? '' : bestOf(() => fresh().follow('middle').format()),
    findings: bestOf(() => fresh().findings()),
    diff: bestOf(() => looptrace.diff(fresh(), fresh())),
  };
}

module.exports = () =>
  inScratch(async (folder) => {
    const columns = new Map();
    for (const detail of Object.keys(BYTES_PER_ROUND)) {
      for (const [name, size] of Object.entries(SIZES)) {
        columns.set(
          `\`${detail}\`, ${name}`,
          await timeAll(detail, size, path.join(folder, 'trace')),
        );
      }
    }
    const results = [...columns.values()];
    const rows = Object.keys(results[0]).map((key) => [
      key,
      ...results.map((result) => result[key]),
    ]);
    printTable('Reading, in milliseconds', ['', ...columns.keys()], rows);
  });
