'use strict';
// How soon `explore` finds real races, and what one of its runs costs. A race is a script that
// prints `RACE:` when it shows, and names its packages in a `// needs:` line. `--peer` is a command
// that runs what follows it once, under another tool's delays.

const { execFileSync, spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { Runs } = require('../../lib/explore/runs');
const { planner } = require('../../lib/explore/strategies');
const { CLI, scratch } = require('../support/run');
const { median, printTable, ratio, whole } = require('./tables');

const RUNS = 30;
const TIMED_RUNS = 20;
const PEER_LIMIT = 60_000;

function install(file) {
  const source = fs.readFileSync(file, 'utf8');
  const cwd = scratch({ 'race.cjs': source, 'package.json': '{}' });
  const packages = /^\/\/ needs: (.+)/m.exec(source)?.[1].split(' ');
  if (packages)
    execFileSync('npm', ['install', '--silent', '--ignore-scripts', ...packages], { cwd });
  return cwd;
}

function timed(cwd, [command, ...args]) {
  const start = performance.now();
  const result = spawnSync(command, args, { cwd, encoding: 'utf8', timeout: PEER_LIMIT });
  return { ...result, took: performance.now() - start };
}

/** The mean time of a search's runs, against that of plain ones made in between. */
async function costOfRun(cwd) {
  const program = { words: ['race.cjs'], isScript: true, cwd, root: cwd };
  const runs = new Runs(program, scratch(), { signal: new AbortController().signal });
  runs.first = await runs.run(
    { clock: 'virtual', skips: true, random: 0, decisions: [] },
    { isTraced: true },
  );
  const plans = planner(runs.first, { seed: 0, maxDelay: 500 });
  let [explored, plain] = [0, 0];
  for (let i = 0; i < TIMED_RUNS; i++) {
    const start = performance.now();
    await runs.run(plans.next());
    explored += performance.now() - start;
    plain += timed(cwd, [process.execPath, 'race.cjs']).took;
  }
  return { plain: plain / TIMED_RUNS, cost: explored / plain };
}

/** If it finds nothing, the time is all that it was given. */
function searchWithPeer(cwd, peer) {
  let time = 0;
  for (let run = 0; run < RUNS && time < PEER_LIMIT; run++) {
    const { stdout, stderr, took } = timed(cwd, [...peer.split(' '), 'node', 'race.cjs']);
    time += took;
    if (`${stdout}${stderr}`.includes('RACE:')) return { time, found: true };
  }
  return { time, found: false };
}

function searchWithExplore(cwd, seed) {
  const { stdout, took } = timed(cwd, [
    process.execPath,
    CLI,
    'explore',
    '--json',
    `--seed=${seed}`,
    'race.cjs',
  ]);
  const { found, runs, foundAfter = took } = JSON.parse(stdout);
  return { found, runs, time: foundAfter, took };
}

module.exports = async function benchExplore({ races, peer, rounds }) {
  const files = races.flatMap((folder) =>
    fs.readdirSync(folder).map((name) => path.join(folder, name)),
  );
  const seeds = Array.from({ length: rounds }, (_, seed) => seed);
  const middle = (results, key) => median(results.map((result) => result[key]));
  const foundIn = (results) => `${results.filter(({ found }) => found).length} of ${rounds}`;
  const [rows, costs, leads] = [[], [], []];
  for (const file of files) {
    const cwd = install(file);
    const { plain, cost } = await costOfRun(cwd);
    const ours = seeds.map((seed) => searchWithExplore(cwd, seed));
    const row = [path.basename(file, '.cjs'), whole(plain), ratio(cost), foundIn(ours)];
    row.push(...['runs', 'time', 'took'].map((key) => whole(middle(ours, key))));
    costs.push(cost);
    if (peer) {
      const theirs = seeds.map(() => searchWithPeer(cwd, peer));
      leads.push(middle(theirs, 'time') / middle(ours, 'time'));
      row.push(foundIn(theirs), whole(middle(theirs, 'time')), ratio(leads.at(-1)));
    }
    rows.push(row);
  }
  const heads = [
    'Race',
    'Plain run, ms',
    'Run cost',
    'Found',
    'Run',
    'First failure, ms',
    'Report, ms',
  ];
  printTable('explore', peer ? [...heads, 'Peer found', 'Peer, ms', 'Lead'] : heads, rows);
  console.log(
    `\nMedians: run cost ${ratio(median(costs))}${peer ? `, lead ${ratio(median(leads))}` : ''}`,
  );
};
