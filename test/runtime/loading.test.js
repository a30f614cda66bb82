'use strict';
// Where the addon cannot be loaded, the library says why, and a preloaded program still runs.

const assert = require('node:assert/strict');
const { test } = require('node:test');
const { REGISTER, node, scratch } = require('../support/run');

const cwd = scratch({
  'windows.js': "Object.defineProperty(process, 'platform', { value: 'win32' });",
  'damaged/build/Release/looptrace.node': 'not a library',
});

for (const [cause, flags, env, message] of [
  ['on Windows', ['-r', './windows.js'], {}, /does not run on Windows/],
  ['with --no-addons', ['--no-addons'], {}, /without --no-addons/],
  ['with no binary', [], { LOOPTRACE_PREBUILD: `${cwd}/none` }, /No native build.* run build/],
  ['with a damaged binary', [], { LOOPTRACE_PREBUILD: `${cwd}/damaged` }, /\.node.* run build/],
]) {
  test(`${cause}, \`require\` throws and the preload only warns`, () => {
    const required = node([...flags, '-e', "require('looptrace')"], { cwd, env });
    assert.equal(required.status, 1);
    assert.match(/^Error: .*/m.exec(required.stderr)[0], message);

    const preloaded = node([...flags, '-r', REGISTER, '-p', '"ran"'], { cwd, env });
    assert.deepEqual([preloaded.status, preloaded.stdout], [0, 'ran\n']);
    assert.match(preloaded.stderr, message);
  });
}
