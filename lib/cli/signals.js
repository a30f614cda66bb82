'use strict';
// Passes on the signals that are sent to the command alone. One that is sent to its process group,
// as Ctrl-C is, has reached the program already. A process cannot tell the two apart, so a shell
// waits in the same group and says whether it got the signal too.

const { spawn } = require('node:child_process');

const NAMES = ['HUP', 'INT', 'QUIT', 'ABRT', 'USR1', 'USR2', 'ALRM', 'TERM', 'WINCH'];

// It is sent a signal's name, and answers with that name unless it has just caught that signal.
// A trap makes `read` fail, just as the end of input does.
const WITNESS = `
  for name in ${NAMES.join(' ')}; do trap "caught_$name=1 interrupted=1" $name; done
  while interrupted=; read -r name || [ "$interrupted" ]; do
    [ "$name" ] && eval "[ \\"\\$caught_$name\\" ] || echo $name; caught_$name="
  done`;

/**
 * @param {(signal: NodeJS.Signals) => void} send
 * @returns {() => void} stops it
 */
function forwardSignals(send) {
  const witness = spawn('/bin/sh', ['-c', WITNESS], {
    stdio: ['pipe', 'pipe', 'ignore'],
    env: {},
    cwd: '/',
  });
  // Without it, twice is better than never.
  witness.on('error', () => {}).stdin.on('error', () => {});
  witness.stdout.setEncoding('utf8').on('data', (/** @type {string} */ names) => {
    for (const name of names.trim().split('\n')) send(/** @type {NodeJS.Signals} */ (`SIG${name}`));
  });

  /** @param {NodeJS.Signals} signal */
  function onSignal(signal) {
    if (witness.stdin.writable) witness.stdin.write(`${signal.slice('SIG'.length)}\n`);
    else send(signal);
  }

  for (const name of NAMES) process.on(`SIG${name}`, onSignal);
  return () => {
    for (const name of NAMES) process.off(`SIG${name}`, onSignal);
    witness.stdin.end();
  };
}

module.exports = { forwardSignals };
