'use strict';
// Runs a program untraced and then traced, to show that it cannot tell.

const assert = require('node:assert/strict');
const path = require('node:path');
const { load } = require('../..');
const { REGISTER, node, scratch, traceFiles } = require('./run');

const DETAILS = ['drains', 'tasks', 'stacks'];

/** A program's text from a function's body, so that the formatter and the linter see it. */
const bodyOf = (fn) => `${fn}`.replace(/^.*?\{/, '').replace(/\}$/, '');

const outcomeOf = ({ status, signal, stdout, stderr }) => ({
  status,
  signal,
  stdout,
  stderr: stderr.replaceAll(/\(node:\d+\)/g, '(node)'),
});

/**
 * Asserts that output and exit are the same at each detail as untraced.
 * Returns that outcome, and the main thread's trace for each detail.
 */
function assertUnchanged(program, { name = 'app.js', flags = [], env } = {}) {
  const cwd = scratch({ [name]: typeof program === 'string' ? program : bodyOf(program) });
  const untraced = outcomeOf(node([...flags, name], { cwd, env }));
  const traces = {};
  for (const detail of DETAILS) {
    const dir = path.join(cwd, detail);
    const variables = { LOOPTRACE_DETAIL: detail, LOOPTRACE_DIR: dir, LOOPTRACE_STALL: '60s' };
    const traced = node([...flags, '-r', REGISTER, name], { cwd, env: { ...env, ...variables } });
    assert.deepEqual({ detail, ...outcomeOf(traced) }, { detail, ...untraced });
    traces[detail] = traceFiles(dir)
      .map((file) => load(file))
      .find(({ info }) => info.threadId === 0);
    assert.equal(traces[detail].detail, detail);
  }
  return { ...untraced, traces };
}

module.exports = { DETAILS, assertUnchanged, bodyOf };
