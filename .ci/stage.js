'use strict';
// The last step of `prepare`. An install from git keeps only what a tarball would hold, and may run
// no script afterwards, so the binary that was just built goes where the published ones are.

const fs = require('node:fs');

const folder = `prebuilds/${process.platform}-${process.arch}`;
fs.rmSync('prebuilds', { recursive: true, force: true });
fs.cpSync('build/Release/looptrace.node', `${folder}/looptrace.node`);
