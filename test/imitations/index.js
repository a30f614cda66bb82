'use strict';
// Libraries that make this machine behave like another, through LD_PRELOAD.

const { execFileSync } = require('node:child_process');
const path = require('node:path');
const { scratch } = require('../support/run');

const needsPreloading = { skip: process.platform !== 'linux' && 'it needs LD_PRELOAD' };

function imitating(name) {
  const library = path.join(scratch(), `${name}.so`);
  execFileSync('cc', [
    '-std=c23',
    '-D_GNU_SOURCE',
    '-shared',
    '-fPIC',
    path.join(__dirname, `${name}.c`),
    '-o',
    library,
  ]);
  return { LD_PRELOAD: library };
}

module.exports = { imitating, needsPreloading };
