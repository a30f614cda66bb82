#!/usr/bin/env node
'use strict';
// The `looptrace` command. It exits with 2 when it cannot do what it was asked.

const { safe } = require('../report/words');

const TROUBLE = 2;

/** @type {Record<string, () => (args: string[]) => number | Promise<number>>} */
const COMMANDS = {
  run: () => require('./run'),
  show: () => require('./show'),
  summary: () => require('./summary'),
  why: () => require('./why'),
  diff: () => require('./diff'),
};

/** @param {string[]} args */
async function main(args) {
  const [name] = args;
  if (name === 'help') return COMMANDS.run()(['--help']);
  return Object.hasOwn(COMMANDS, name) ? COMMANDS[name]()(args.slice(1)) : COMMANDS.run()(args);
}

// A reader such as `head` may leave early.
for (const stream of [process.stdout, process.stderr]) {
  stream.on('error', (/** @type {NodeJS.ErrnoException} */ error) => {
    if (error.code !== 'EPIPE') throw error;
    if (stream === process.stdout) process.exit();
  });
}

main(process.argv.slice(2)).then(
  (status) => {
    process.exitCode = status;
  },
  (error) => {
    const isAnswer = error.code === 'ERR_LOOPTRACE_ANSWERED';
    if (isAnswer) process.stdout.write(`${error.message}\n`);
    else process.stderr.write(`looptrace: ${safe(error.message)}\n`);
    process.exitCode = isAnswer ? 0 : (error.status ?? TROUBLE);
  },
);
