'use strict';
// A bundle that only calls `mark` and `where` runs, and is traced under the preload.

const assert = require('node:assert/strict');
const path = require('node:path');
const { promisify } = require('node:util');
const { test } = require('node:test');
const { load } = require('../..');
const { REGISTER, node, scratch, traceFiles } = require('../support/run');
const { emptyProject } = require('./support');

const APP = `
  import { mark, start, where } from 'looptrace';
  mark('bundled');
  console.log(where()?.iteration >= 0);
  try {
    start();
  } catch (error) {
    console.log(error.message);
  }`;

const esbuild = (format) => (entry, outfile) =>
  require('esbuild').build({
    entryPoints: [entry],
    outfile,
    format,
    bundle: true,
    platform: 'node',
    logLevel: 'silent',
  });

const webpack = (node) => async (entry, file) => {
  const output = { path: path.dirname(file), filename: path.basename(file) };
  const stats = await promisify(require('webpack'))({
    entry,
    output,
    node,
    target: 'node',
    mode: 'production',
  });
  return stats.toJson();
};

for (const [name, bundle, file] of [
  ['esbuild', esbuild('cjs'), 'lib/index.js'],
  ['esbuild, as an ES module', esbuild('esm'), 'bundle.mjs'],
  ['webpack', webpack({}), 'bundle.js'],
  ['webpack, which keeps file names', webpack({ __filename: true }), 'bundle.js'],
]) {
  test(`bundled by ${name}`, async () => {
    const cwd = emptyProject();
    const entry = path.join(scratch({ 'app.mjs': APP }), 'app.mjs');
    const { errors, warnings } = await bundle(entry, path.join(cwd, file));
    assert.deepEqual([errors, warnings], [[], []]);
    const alone = node([file], { cwd });
    assert.match(alone.stdout, /^false\n.*mark the package as external/, alone.stderr);

    assert.match(node(['-r', REGISTER, file], { cwd }).stdout, /^true\n/);
    const [mark] = load(traceFiles(`${cwd}/.looptrace`)[0]).marks();
    assert.equal(mark.label, 'bundled');
  });
}
