#!/usr/bin/env node
'use strict';
// The `looptrace` command. It exits with 2 when it cannot do what it was asked.

const TROUBLE = 2;

// Every Node from 12 on gets this far.
const obstacle = require('../runtime/host').obstacle();
if (obstacle) {
  console.error(obstacle.message);
  process.exit(TROUBLE);
}

const { safe } = require('../report/words');

/** @type {Record<string, () => (args: string[]) => number | Promise<number>>} */
const COMMANDS = {
  run: () => require('./run'),
  explore: () => require('./explore'),
  replay: () => require('./replay'),
  capture: () => require('./capture'),
  show: () => require('./show'),
  summary: () => require('./summary'),
  pending: () => require('./pending'),
  why: () => require('./why'),
  diff: () => require('./diff'),
  doctor: () => require('./doctor'),
};

/** @param {string[]} args */
async function main(args) {
  const [name] = args;
  if (name === 'help') return COMMANDS.run()(['--help']);
  return Object.hasOwn(COMMANDS, name) ? COMMANDS[name]()(args.slice(1)) : COMMANDS.run()(args);
}

// First, since opening a stream also opens descriptors that are not the program's.
const outcome = main(process.argv.slice(2));

// A reader such as `head` may leave early.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (/** @type {NodeJS.ErrnoException} */ error) => {
    if (error.code !== 'EPIPE') throw error;
    if (stream === process.stdout) process.exit();
  });
}

outcome.then(
  (status) => {
    process.exitCode = status;
  },
  (error) => {
    const isAnswer = error.code === 'ERR_LOOPTRACE_ANSWERED';
    if (isAnswer) process.stdout.write(`${error.message}\n`);
    else process.stderr.write(`looptrace: ${safe(error.message)}\n`);
    process.exitCode = isAnswer ? 0 : error.status || TROUBLE;
  },
);
