'use strict';
// Traces of small real programs, for the tests of the summary, the exports and the page.

const assert = require('node:assert/strict');
const path = require('node:path');
const { REGISTER, node, scratch, traceFiles } = require('./run');

/** Text that would be markup, a control sequence or the end of a string if it were not text. */
const HOSTILE = '</script><img src=x onerror=alert(1)><!-- "\\ \x1b[31m\x9b2J\x07\n\u2028 $& é😀';

const ROUNDS = `const { mark } = require('looptrace');
setImmediate(function batch() {
  Promise.resolve().then(function save() {
    mark('saved');
    process.nextTick(function notify() { mark('notified'); });
  });
  queueMicrotask(function audit() { mark('audited'); });
  process.nextTick(function flush() { mark('flushed'); });
  setTimeout(function retry() { mark('retried'); }, 30);
});
`;

const HOSTILE_NAMES = `const text = ${JSON.stringify(HOSTILE)};
const { [text]: slow } = { ${JSON.stringify(HOSTILE)}() {
  require('looptrace').mark(text);
  for (const end = performance.now() + 150; performance.now() < end; );
} };
setImmediate(() => setTimeout(function victim() {}, 1));
setImmediate(slow);
`;

/** A program that turns the loop `rounds` times, with a few tasks in each. */
const busy = (rounds) => `const { mark } = require('looptrace');
let round = 0;
(function next() {
  mark('round ' + round);
  if (++round > ${rounds}) return;
  process.nextTick(function parse() {});
  Promise.resolve().then(function reply() { setImmediate(next); });
})();
`;

/** Runs a program under the preload. `file` is the main thread's trace. */
function traced(source, { name = 'app.js', detail = 'stacks', env } = {}) {
  const cwd = scratch({ [name]: source });
  const folder = path.join(cwd, 'traces');
  const variables = { LOOPTRACE_DIR: folder, LOOPTRACE_DETAIL: detail, ...env };
  const { status, signal, stderr } = node(['-r', REGISTER, name], { cwd, env: variables });
  assert.ok(status === 0 || signal === 'SIGKILL', stderr);
  return { cwd, folder, file: traceFiles(folder).find((file) => file.endsWith('-t0.looptrace')) };
}

module.exports = { HOSTILE, HOSTILE_NAMES, ROUNDS, busy, traced };
