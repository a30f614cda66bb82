'use strict';
// A repository holds no binary, so each of these builds one.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { MANAGERS, assertTraces, emptyProject, repository, run } = require('./support');

const url = `git+file://${repository()}`;

for (const name of ['npm 11', 'npm 12']) {
  test(`with ${name}, the command traces a script after an install from git`, () => {
    const project = emptyProject();
    run(project, [MANAGERS[name], 'install', '--allow-git=root', url]);
    assertTraces(project);
  });
}

test('in a clone, `npm install` builds what the sources say now', () => {
  const project = emptyProject();
  const clone = path.join(project, 'a clone');
  const install = () => run(clone, [MANAGERS['npm 12'], 'install']);
  run(project, ['git', 'clone', url.replace('git+', ''), clone]);
  install();
  assertTraces(project, [path.join(clone, 'lib/cli/main.js')]);
  assert.equal(run(clone, ['git', 'status', '--porcelain']).stdout, '');

  const source = path.join(clone, 'addon/binding.c');
  const original = fs.readFileSync(source, 'utf8');
  const build = () => run(clone, [MANAGERS['npm 12'], 'run', 'build']);
  for (const [word, rebuild] of Object.entries({ install, build })) {
    const greeting = `__attribute__((constructor)) static void greet(void) { puts("${word}"); }`;
    fs.writeFileSync(source, `${original}#include <stdio.h>\n${greeting}\n`);
    rebuild();
    assert.equal(run(clone, ['node', '-e', "require('./')"]).stdout, `${word}\n`);
  }
});
