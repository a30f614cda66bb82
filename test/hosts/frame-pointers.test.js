'use strict';
// The walk of the native stack that macOS uses. A static Node for Linux keeps frame pointers too.

const assert = require('node:assert/strict');
const { execFileSync } = require('node:child_process');
const path = require('node:path');
const { test } = require('node:test');
const { INCLUDE_FLAGS } = require('../oracle');
const { ROOT, cli, scratch } = require('../support/run');

test('an addon that walks frame pointers passes the self-test', () => {
  const addon = path.join(scratch(), 'looptrace.node');
  const compile = `cc -std=c23 -O1 -shared -fPIC -fno-omit-frame-pointer -DLT_FRAME_POINTERS \
    -D_GNU_SOURCE -DNAPI_VERSION=8 -Wl,-z,nodelete addon/*.c addon/!(schedule)/*.c "$@"`;
  execFileSync('bash', ['-O', 'extglob', '-c', compile, 'bash', ...INCLUDE_FLAGS, '-o', addon], {
    cwd: ROOT,
  });
  const { status, stdout } = cli(['doctor'], {
    env: { LOOPTRACE_ADDON: addon, TMPDIR: scratch() },
  });
  assert.equal(status, 0, stdout);
});
