'use strict';
// The cost of `mark`, `where` and `metrics`, beside calls that everyone knows.

const looptrace = require('../..');
const { median, printTable, ratio } = require('./tables');

const CALLS = 1_000_000;
const ROUNDS = 15;

/** Each loop is compiled apart, so that none inherits the type feedback of another. */
function loopOf(expression) {
  const source = `
    const { mark, where } = looptrace;
    const empty = () => {};
    const kept = [];
    return () => {
      const start = process.hrtime.bigint();
      for (let i = 0; i < ${CALLS}; i++) kept[i & 7] = ${expression};
      return Number(process.hrtime.bigint() - start) / ${CALLS};
    };`;
  return new Function('looptrace', source)(looptrace);
}

function compare(name, expression, yardstick) {
  const [subject, baseline] = [loopOf(expression), loopOf(yardstick)];
  const pairs = Array.from({ length: ROUNDS }, () => [subject(), baseline()]);
  const [time, base] = [0, 1].map((side) => median(pairs.map((pair) => pair[side])));
  return [
    name,
    `${time.toFixed(1)} ns`,
    `\`${yardstick}\``,
    `${base.toFixed(1)} ns`,
    ratio(time / base),
  ];
}

module.exports = function timeCalls() {
  const rows = [compare('`mark`, not recording', "mark('label')", 'empty()')];
  const recorder = looptrace.start();
  rows.push(compare('`mark`, a repeated label', "mark('label')", 'performance.now()'));
  rows.push(compare('`where`', 'where()', 'performance.now()'));
  globalThis.recorder = recorder;
  rows.push(compare('`metrics`', 'recorder.metrics()', 'performance.now()'));
  recorder.stop();
  printTable('Calls', ['Call', 'Time', 'Beside', 'Time', 'Ratio'], rows);
};
