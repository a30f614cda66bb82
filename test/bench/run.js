'use strict';
// npm run bench -- [PART...] [--workloads a,b] [--contenders a,b] [--rounds N] [--profiles FOLDER]
//   [--races FOLDER,FOLDER] [--peer COMMAND]

const { spawnSync } = require('node:child_process');
const os = require('node:os');
const path = require('node:path');
const { parseArgs } = require('node:util');
const { countInstructions, timeCpu } = require('./overhead');

const PARTS = {
  cpu: timeCpu,
  calls: require('./calls'),
  footprint: require('./footprint'),
  reading: require('./reading'),
  explore: require('./explore'),
  outputs: () =>
    spawnSync(process.execPath, [path.join(__dirname, 'outputs.js')], { stdio: 'inherit' }),
  instructions(options) {
    if (spawnSync('valgrind', ['--version']).error)
      console.log('\nInstruction counts need valgrind.');
    else return countInstructions(options);
  },
};

function pick(asked, known, what) {
  const unknown = asked?.find((name) => !known.includes(name));
  if (unknown) throw new Error(`no ${what} is called ${unknown}; there are ${known.join(', ')}`);
  return asked?.length ? asked : known;
}

async function main() {
  const text = { type: 'string' };
  const { values, positionals } = parseArgs({
    allowPositionals: true,
    options: {
      workloads: text,
      contenders: text,
      profiles: text,
      races: { ...text, default: path.join(__dirname, '../explore/races') },
      peer: text,
      rounds: { ...text, default: '5' },
    },
  });
  const options = {
    workloads: pick(values.workloads?.split(','), Object.keys(require('./workloads')), 'workload'),
    contenders: pick(
      values.contenders?.split(','),
      Object.keys(require('./contenders')).slice(1),
      'contender',
    ),
    rounds: Number(values.rounds),
    profiles: values.profiles,
    races: values.races.split(','),
    peer: values.peer,
  };
  const parts = pick(positionals, Object.keys(PARTS), 'part');
  console.log(
    `Node ${process.versions.node}, ${os.availableParallelism()} cores of ${os.cpus()[0].model}`,
  );
  for (const part of parts) await PARTS[part](options);
}

main();
