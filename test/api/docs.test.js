'use strict';
// The manual's code blocks run, the output that it shows is current, and its links lead somewhere.

const assert = require('node:assert/strict');
const { spawnSync } = require('node:child_process');
const fs = require('node:fs');
const path = require('node:path');
const { test } = require('node:test');
const { CLI, ROOT, node, scratch } = require('../support/run');

const PAGES = [
  'README.md',
  ...fs.readdirSync(path.join(ROOT, 'docs')).map((name) => `docs/${name}`),
].filter((name) => name.endsWith('.md'));
// These have tests of their own, which give their js blocks the files and runners that they need.
const JS_RUNS_ELSEWHERE = ['docs/file-format.md', 'docs/flaky-tests.md', 'docs/the-loop.md'];
// CI runs the commands that install, test and measure this checkout.
const WORKS_ON_CHECKOUT = /^(npm|node test\/)/m;
const CAN_EXPLORE = process.platform === 'linux';

const read = (page) => fs.readFileSync(path.join(ROOT, page), 'utf8');
const withoutTimes = (text) =>
  text
    .replace(/,? +took .*| +(did not sleep|slept .*)|, [\d.]+ ms late/g, '')
    .replace(/iteration \d+/g, 'iteration')
    .replace(/run \d+ of|flaky-\w+|\d+ ms(?= late|, of)|finishes|takes effect/g, '');

/** A project that depends on looptrace and holds the examples. */
function project() {
  const folder = scratch({ 'app.js': read('docs/examples/order.js') });
  fs.cpSync(path.join(ROOT, 'docs/examples'), path.join(folder, 'docs/examples'), {
    recursive: true,
  });
  return folder;
}

function runShell(script) {
  const npx = `npx() { shift; "${process.execPath}" "${CLI}" "$@"; }; node() { "${process.execPath}" "$@"; }`;
  const env = { PATH: process.env.PATH };
  return spawnSync('bash', ['-e', '-c', `exec 2>&1; ${npx}\n${script}`], {
    cwd: project(),
    env,
    encoding: 'utf8',
  });
}

function runScript(source) {
  const cwd = project();
  const name = /^import /m.test(source) ? 'block.mjs' : 'block.cjs';
  fs.writeFileSync(path.join(cwd, name), source);
  return node([name], { cwd, env: { NODE_PATH: path.join(ROOT, 'node_modules') } });
}

for (const page of PAGES) {
  const blocks = read(page).matchAll(
    /^```(js|sh)\n([\s\S]*?)^```\n(?:\n```text\n([\s\S]*?)^```)?/gm,
  );
  for (const [, language, code, shown] of blocks) {
    if (language === 'js' && JS_RUNS_ELSEWHERE.includes(page)) continue;
    if (WORKS_ON_CHECKOUT.test(code) || (!CAN_EXPLORE && code.includes('explore'))) continue;
    test(`${page}: ${code.trim().split('\n').at(-1)}`, () => {
      const { status, stdout, stderr } = language === 'js' ? runScript(code) : runShell(code);
      assert.equal(status, 0, stdout + stderr);
      if (!shown || !code.includes('docs/examples/') || /summary|diff|follow/.test(code)) return;
      const printed = withoutTimes(stdout).split('\n');
      for (const line of withoutTimes(shown).split('\n'))
        assert.ok(printed.includes(line), `${line}\n${stdout}`);
    });
  }
}

test("the README's first command explains its example", { skip: !CAN_EXPLORE }, () => {
  const [, code, shown] = /^```sh\nnpm install && (.*)\n```\n\n```text\n([\s\S]*?)^```/m.exec(
    read('README.md'),
  );
  const { status, stdout } = runShell(code);
  assert.deepEqual([status, withoutTimes(stdout)], [1, withoutTimes(shown)]);
});

test('every link leads to a file, and to a heading in it', () => {
  const anchorsOf = (page) =>
    [...read(page).matchAll(/^#+ (.*)/gm)].map(([, title]) =>
      title
        .toLowerCase()
        .replace(/[^\w -]/g, '')
        .replaceAll(' ', '-'),
    );
  for (const page of PAGES) {
    for (const [, file, anchor] of read(page).matchAll(
      /\]\((?!https?:)([^)#\s]*)(?:#([^)]+))?\)/g,
    )) {
      const target = file ? path.join(path.dirname(page), file) : page;
      assert.ok(fs.existsSync(path.join(ROOT, target)), `${page} links to ${file}`);
      if (anchor)
        assert.ok(anchorsOf(target).includes(anchor), `${page} links to ${file}#${anchor}`);
    }
  }
});
