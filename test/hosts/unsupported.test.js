'use strict';
// Where looptrace cannot trace, the program runs, and hears why in one line. UNSUPPORTED_NODES
// lists such Nodes' paths, with colons between them, and DENO names a Deno.

const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const os = require('node:os');
const path = require('node:path');
const { test } = require('node:test');
const { CLI, REGISTER, ROOT, scratch } = require('../support/run');

const { DENO, UNSUPPORTED_NODES } = process.env;
const FAMILY = `
  const { isMainThread, Worker } = require('worker_threads');
  if (isMainThread && !process.send) {
    require('child_process').fork(__filename, [], { cwd: ${JSON.stringify(os.tmpdir())} }).on('exit', (code) => {
      process.chdir('/');
      new Worker(__filename).on('exit', (other) => console.log('ran', code, other));
    });
  }`;
const MARKS = "const { mark, where } = require('looptrace'); mark('a'); console.log(where());";

const cwd = scratch({ 'family.cjs': FAMILY, 'marks.cjs': MARKS, 'app.cjs': "console.log('ran')" });
const run = (program, ...args) =>
  spawnSync(program, args, { cwd, encoding: 'utf8', env: { PATH: process.env.PATH, HOME: cwd } });

function assertRuns({ status, stdout, stderr }, output, name) {
  assert.deepEqual([status, stdout], [0, output], stderr);
  assert.match(stderr, /^looptrace: not recording: [^\n]*\n$/);
  assert(stderr.includes(`cannot trace ${name}`), stderr);
}

for (const node of UNSUPPORTED_NODES.split(':')) {
  const name = `Node ${run(node, '-p', 'process.versions.node').stdout.trim()}`;
  test(`on ${name} programs run, and the command says why it does not`, () => {
    assertRuns(run(node, '-r', 'looptrace/register', 'family.cjs'), 'ran 0 0\n', name);
    assertRuns(run(process.execPath, CLI, '--', node, 'family.cjs'), 'ran 0 0\n', name);
    assert.equal(run(node, 'marks.cjs').stdout, 'null\n');
    const { status, stderr } = run(node, CLI, 'app.cjs');
    assert.deepEqual([status, stderr.split('\n').length], [2, 2]);
  });
}

test('on Deno programs run, with or without permissions', () => {
  const installed = path.join(cwd, 'project/node_modules/looptrace');
  for (const part of ['package.json', 'lib'])
    fs.cpSync(path.join(ROOT, part), path.join(installed, part), { recursive: true });
  for (const preload of [REGISTER, `${installed}/lib/register.js`]) {
    for (const permissions of [[], ['--allow-all']])
      assertRuns(
        run(DENO, 'run', ...permissions, '--require', preload, 'app.cjs'),
        'ran\n',
        'Deno',
      );
  }
});
