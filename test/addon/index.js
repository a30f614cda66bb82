'use strict';

const { execFileSync } = require('node:child_process');
const path = require('node:path');
const { INCLUDE_FLAGS } = require('../oracle');
const { scratch } = require('../support/run');

/** Compiles the foreign addon with this Node's headers, and returns its path. */
function buildForeignAddon() {
  const addon = path.join(scratch(), 'foreign.node');
  const headers = path.dirname(require.resolve('node-addon-api'));
  const flags = ['-std=c++23', '-shared', '-fPIC', '-pthread', '-DNAPI_DISABLE_CPP_EXCEPTIONS'];
  const source = path.join(__dirname, 'foreign.cc');
  execFileSync('c++', [...flags, ...INCLUDE_FLAGS, `-I${headers}`, source, '-o', addon]);
  return addon;
}

module.exports = { buildForeignAddon };
