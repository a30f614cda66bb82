'use strict';
// Runs `looptrace explore` on a scratch project.

const assert = require('node:assert/strict');
const { CLI, scratch, startNode } = require('../support/run');

// The engine is not built elsewhere, so these tests have nothing to run.
if (process.platform !== 'linux') process.exit();

/** Resolves with the JSON result, and the report as `text`. */
async function explore(files, args = ['app.js'], { cwd, ...options } = {}) {
  const folder = cwd ?? scratch(typeof files === 'string' ? { 'app.js': files } : files);
  const command = [CLI, 'explore', '--json', '--seed=1', ...args];
  const { status, stdout, stderr } = await startNode(command, { cwd: folder, ...options }).done;
  assert.notEqual(stdout, '', stderr);
  const result = JSON.parse(stdout);
  assert.equal(status, Number(result.found), stderr);
  return { ...result, text: stderr, cwd: folder };
}

/** Fails if `fs.stat` takes longer than 100 ms. */
const SLOW_STAT = `let isLoaded = false;
function load() { require('node:fs').stat('.', () => { isLoaded = true; }); }
load();
setTimeout(() => { console.log('checked'); if (!isLoaded) throw new Error('not loaded'); }, 100);`;

module.exports = { SLOW_STAT, explore };
