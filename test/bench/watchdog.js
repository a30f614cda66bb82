'use strict';
// How soon is a stall reported? Times each kind from its first step to its report on stderr, and
// fails if one takes twice the threshold or does not name the program's function.
//
//   node test/bench/watchdog.js [threshold in milliseconds]

const { DETAILS, STALLS, startPreloaded } = require('../formats/fixtures');

const threshold = Number(process.argv[2] ?? 1000);

async function timeReport(source, detail) {
  const run = startPreloaded(
    `${source}
    setImmediate(() => { require('node:fs').writeSync(1, String(process.hrtime.bigint())); culprit(); });`,
    { env: { LOOPTRACE_STALL: String(threshold), LOOPTRACE_DETAIL: detail } },
  );
  const [report] = await run.printed(/phase check.*\n( {4}.*\n)+/, 'stderr');
  const end = process.hrtime.bigint();
  const { stdout } = await run.kill();
  const ms = Math.round(Number(end - BigInt(stdout)) / 1e6);
  const isNamed = report.includes('at culprit');
  if (ms >= 2 * threshold || !isNamed) process.exitCode = 1;
  return isNamed ? ms : `${ms}, without the function`;
}

(async () => {
  const rows = {};
  for (const [name, { source }] of Object.entries(STALLS)) {
    rows[name] = {};
    for (const detail of DETAILS) rows[name][detail] = await timeReport(source, detail);
  }
  console.log(`Milliseconds until the report, with a threshold of ${threshold}`);
  console.table(rows);
})();
