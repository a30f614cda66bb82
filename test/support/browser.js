'use strict';
// Starts the machine's own browsers: those that CHROMIUM and FIREFOX name, or else those on PATH.

const { spawnSync } = require('node:child_process');

/** The first of `commands` that is on PATH, unless `variable` names another. */
function pathOf(variable, commands) {
  const script = commands.map((command) => `command -v ${command}`).join(' || ');
  const found =
    process.env[variable] ?? spawnSync('sh', ['-c', script], { encoding: 'utf8' }).stdout.trim();
  if (found === '') throw new Error(`put ${commands[0]} on PATH, or set ${variable}`);
  return found;
}

// Neither may look up a host: the page needs none.
const OPTIONS = {
  Chromium: (isDark) => ({
    browser: 'chrome',
    executablePath: pathOf('CHROMIUM', ['chromium']),
    pipe: true,
    args: [
      '--disable-gpu',
      '--disable-quic',
      '--disable-component-update',
      '--host-resolver-rules=MAP * ~NOTFOUND',
      `--blink-settings=preferredColorScheme=${isDark ? 0 : 1}`,
      ...(process.getuid() === 0 ? ['--no-sandbox'] : []),
    ],
  }),
  Firefox: (isDark) => ({
    browser: 'firefox',
    executablePath: pathOf('FIREFOX', ['firefox-esr', 'firefox']),
    extraPrefsFirefox: {
      'network.dns.disabled': true,
      'layout.css.prefers-color-scheme.content-override': isDark ? 0 : 1,
    },
  }),
};

/** A Puppeteer browser. Firefox cannot change its colour scheme once it runs. */
const launch = (name, { isDark = false } = {}) =>
  require('puppeteer-core').launch(OPTIONS[name](isDark));

module.exports = { BROWSERS: Object.keys(OPTIONS), launch };
