'use strict';
// The release tarball, and empty projects outside the checkout to install it in.

const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { ROOT, scratch } = require('../support/run');

const tool = (file) => path.join(__dirname, 'node_modules', file);

const MANAGERS = {
  'npm 11': tool('npm11/bin/npm-cli.js'),
  'npm 12': tool('npm12/bin/npm-cli.js'),
  pnpm: tool('.bin/pnpm'),
};

// `npm run` would hand its settings and the checkout's programs down. node-gyp is given this
// Node's headers, so that it downloads none.
const inherited = Object.entries(process.env).filter(([name]) => !/^(npm_|NODE_TEST_)/.test(name));
const ENVIRONMENT = {
  ...Object.fromEntries(inherited),
  PATH: [path.dirname(process.execPath), ...process.env.PATH.split(':')]
    .filter((folder) => !folder.includes('node_modules'))
    .join(':'),
  npm_package_config_node_gyp_nodedir: path.resolve(process.execPath, '../..'),
};

function attempt(cwd, [command, ...args], env) {
  const options = { cwd, env: { ...ENVIRONMENT, ...env }, encoding: 'utf8', timeout: 600_000 };
  const { status, error, stdout, stderr } = spawnSync(command, args, options);
  assert.ifError(error);
  return { status, stdout, stderr };
}

function run(cwd, command, env) {
  const result = attempt(cwd, command, env);
  assert.equal(result.status, 0, `${command.join(' ')}\n${result.stdout}${result.stderr}`);
  return result;
}

const APP = `
  process.nextTick(function flush() { console.log('tick'); });
  setImmediate(function retry() { console.log('immediate'); });`;

function emptyProject(files) {
  const folder = scratch({ 'package.json': '{ "private": true }', 'app.js': APP, ...files });
  fs.rmSync(path.join(folder, 'node_modules'), { recursive: true });
  return folder;
}

/** A repository that holds the working tree, with its uncommitted changes. */
function repository() {
  const folder = scratch();
  const gitDir = `--git-dir=${folder}/.git`;
  const author = ['-c', 'user.name=test', '-c', 'user.email=test@example.invalid'];
  run(folder, ['git', 'init']);
  run(ROOT, ['git', gitDir, '--work-tree=.', 'add', '--all']);
  run(folder, ['git', ...author, 'commit', '--no-gpg-sign', '--message=Snapshot']);
  return folder;
}

function assertTraces(folder, command = ['node_modules/.bin/looptrace']) {
  const { stdout, stderr } = run(folder, [...command, 'app.js']);
  assert.equal(stdout, 'tick\nimmediate\n');
  assert.match(stderr, /flush.*app\.js:2[\s\S]*check[\s\S]*retry.*app\.js:3/);
}

module.exports = { MANAGERS, assertTraces, attempt, emptyProject, repository, run, tool };
