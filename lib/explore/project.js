'use strict';
// A schedule's paths start at the root of a project, so that it works in any checkout.

const fs = require('node:fs');
const path = require('node:path');
const { withoutLines } = require('./decisions');

/**
 * The nearest folder that has a package.json.
 * @param {string} folder
 * @returns {string | undefined}
 */
function projectOf(folder) {
  if (fs.existsSync(path.join(folder, 'package.json'))) return folder;
  return folder === path.dirname(folder) ? undefined : projectOf(path.dirname(folder));
}

/**
 * The root is that of the schedule's own checkout, or else of this one: whichever has its files.
 * @param {string} file
 * @param {import('./schedule-file').Schedule} schedule
 * @returns {import('./types').Program}
 */
function programOf(file, { words, isScript, folder, plan }) {
  const home = path.dirname(fs.realpathSync(file));
  const roots = [projectOf(home), projectOf(process.cwd()), process.cwd(), path.dirname(home)];
  const sources = plan.decisions.flatMap(({ site }) => withoutLines(site).split(' < '));
  const files = [...new Set([folder, path.join(folder, isScript ? words[0] : ''), ...sources])];
  const [{ root }] = roots
    .flatMap((each) => each ?? [])
    .map((each) => ({
      root: each,
      found: files.filter((name) => fs.existsSync(path.join(each, name))),
    }))
    .sort((a, b) => b.found.length - a.found.length);
  const cwd = path.resolve(root, folder);
  if (!fs.existsSync(cwd))
    throw new Error(`the schedule runs in ${cwd}, and there is no such folder`);
  return { words, isScript, cwd, root };
}

module.exports = { programOf, projectOf };
