'use strict';
// Starts the machine's own Chromium: the one that CHROMIUM names, or else the one on PATH.

const { execFileSync } = require('node:child_process');
const { chromium } = require('playwright-core');

function launchBrowser() {
  const script =
    'command -v chromium || { echo "put chromium on PATH, or set CHROMIUM" >&2; exit 1; }';
  const executablePath =
    process.env.CHROMIUM ?? execFileSync('sh', ['-c', script], { encoding: 'utf8' }).trim();
  return chromium.launch({ executablePath });
}

module.exports = { launchBrowser };
