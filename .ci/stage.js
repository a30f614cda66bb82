'use strict';
// The last step of `prepare`. An install from git keeps only what a tarball would hold, and may run
// no script afterwards, so what was just built goes where the published ones are.

const fs = require('node:fs');

const folder = `prebuilds/${process.platform}-${process.arch}`;
fs.rmSync('prebuilds', { recursive: true, force: true });
for (const name of fs.readdirSync('build/Release').filter((file) => /\.(node|so)$/.test(file)))
  fs.cpSync(`build/Release/${name}`, `${folder}/${name}`);
