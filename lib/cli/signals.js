'use strict';
// Passes on the signals that are sent to the command alone. One that is sent to its process group,
// as Ctrl-C is, has reached the program already. A process cannot tell the two apart, so a shell
// waits in the same group as a witness.

const { spawn } = require('node:child_process');

const NAMES = ['HUP', 'INT', 'QUIT', 'ABRT', 'USR1', 'USR2', 'ALRM', 'TERM', 'WINCH'];

// Whoever signals a tree one process at a time may reach the witness last.
const GRACE_MS = 50;

// It echoes each name that it reads, followed by `too` if it got that signal too. A trap makes
// `read` fail, just as the end of input does.
const WITNESS = `
  for name in ${NAMES.join(' ')}; do trap "got_$name=\\$((got_$name + 1)) interrupted=1" $name; done
  while interrupted=; read -r name || [ "$interrupted" ]; do
    [ "$name" ] || continue
    if [ $((got_$name)) = 0 ]; then echo $name; else echo $name too; : $((got_$name -= 1)); fi
  done`;

/**
 * @param {import('node:child_process').ChildProcess} child
 * @param {string} answer the witness's
 */
function deliver(child, answer) {
  const [name, wasForGroup] = answer.split(' ');
  const signal = /** @type {NodeJS.Signals} */ (`SIG${name}`);
  if (!wasForGroup) return child.kill(signal);
  try {
    // A program such as `timeout` makes a group of its own, which would have been the one meant.
    process.kill(-Number(child.pid), signal);
  } catch {
    // It is in the command's.
  }
}

/**
 * Forwards signals to the child for as long as it runs.
 * @param {() => import('node:child_process').ChildProcess} startChild
 */
function withSignals(startChild) {
  /** @param {NodeJS.Signals} signal */
  const onSignal = (signal) => setTimeout(ask, GRACE_MS, signal).unref();

  /** @param {NodeJS.Signals} signal */
  function ask(signal) {
    // Without a witness, twice is better than never.
    if (witness.stdin.writable) witness.stdin.write(`${signal.slice('SIG'.length)}\n`);
    else child.kill(signal);
  }

  // These keep nothing alive, and run only once the loop turns.
  for (const name of NAMES) process.on(`SIG${name}`, onSignal);
  const child = startChild();
  const witness = spawn('/bin/sh', ['-c', WITNESS], {
    stdio: ['pipe', 'pipe', 'ignore'],
    env: {},
    cwd: '/',
  });
  witness.on('error', () => {}).stdin.on('error', () => {});
  witness.stdout.setEncoding('utf8').on('data', (/** @type {string} */ answers) => {
    for (const answer of answers.trim().split('\n')) deliver(child, answer);
  });

  function stop() {
    for (const name of NAMES) process.off(`SIG${name}`, onSignal);
    witness.stdin.end();
  }
  return child.on('error', stop).on('exit', stop);
}

module.exports = { withSignals };
