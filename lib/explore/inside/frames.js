'use strict';
// Reads the stack: whose each frame is, and where it was written.

const fs = require('node:fs');
const path = require('node:path');
const mapThrough = require('../../hooks/stack-maps');
const callersOf = require('../../hooks/callers');
const keepingRegExpStatics = require('../../hooks/regexp-statics');
const { isPackageManager, shortPath } = require('../../report/words');

const FRAMES = 64;
const LONGEST_PATH = 200;
const OWN_FOLDER = path.resolve(__dirname, '../..') + path.sep;
const RUNNERS = /^(mocha\/|@?jest[/-]|@?vitest[/\d]|node:internal\/test_runner\/)/;
// It stands between many packages and `fs`, and says nothing of who called.
const SHIM = 'graceful-fs/';

/**
 * @typedef {'user' | 'dependency' | 'runner' | 'none'} Owner
 * @typedef {{ owner: Owner, isAsync: boolean, name(): string, line(): string }} Frame
 */

/**
 * A worker has no script yet, and under `--test` the argument is not the process's own.
 * @param {import('../../hooks/internals').Internals} internals
 * @returns {string}
 */
function entryOf({ process: { argv, execArgv }, threadId }) {
  const entry = threadId > 0 || execArgv.includes('--test') ? '' : (argv[1] ?? '');
  return fs.existsSync(entry) ? fs.realpathSync(entry) : entry;
}

/**
 * @param {import('../../hooks/internals').Internals} internals
 * @param {string} root
 */
module.exports = (internals, root) => {
  internals.sourceMappers.push((...position) => mapThrough(Error.prepareStackTrace, position));
  const locate = require('../../hooks/locations')(internals);
  const { fileURLToPath } = internals.modules.url;
  /** @type {Map<string, { owner: Owner, lines: Map<number, string> }>} */
  const files = new Map();

  const entry = entryOf(internals);
  const isTool = keepingRegExpStatics(() => isPackageManager(entry));

  /**
   * @param {string} name
   * @returns {Owner}
   */
  function ownerOf(name) {
    const file = name.startsWith('file:///') ? fileURLToPath(name) : name;
    const inProject = file.startsWith(`${root}/`) ? file.slice(root.length) : file;
    const isNode = file.startsWith('node:');
    if (file.startsWith(OWN_FOLDER) || file.startsWith('wasm:') || file === '') return 'none';
    if (isTool) return 'runner';
    if (!isNode && !inProject.includes('/node_modules/')) return 'user';
    const short = shortPath(file, root);
    if (RUNNERS.test(short)) return 'runner';
    return isNode || short.startsWith(SHIM) ? 'none' : 'dependency';
  }

  /** @param {string} name */
  const fileNamed = (name) =>
    files.getOrInsertComputed(name, () => ({
      owner: keepingRegExpStatics(() => ownerOf(name)),
      lines: new Map(),
    }));

  /** @param {string} file */
  const pathOf = (file) => keepingRegExpStatics(() => shortPath(file, root).slice(-LONGEST_PATH));

  /** @param {NodeJS.CallSite} site */
  function lineOf(site) {
    const name = String(site.getFileName());
    const { lines } = fileNamed(name);
    if (!lines.has(site.getPosition())) {
      const [file, line] = locate(
        name,
        Number(site.getLineNumber()),
        Number(site.getColumnNumber()),
      );
      lines.set(site.getPosition(), `${pathOf(file)}:${line}`);
    }
    return String(lines.get(site.getPosition()));
  }

  /** @returns {Frame[]} innermost first, without Node's and looptrace's */
  function readStack() {
    const limit = Error.stackTraceLimit;
    Reflect.set(Error, 'stackTraceLimit', FRAMES);
    try {
      return callersOf(internals, readStack).flatMap((site) => {
        const { owner } = fileNamed(site.getFileName() ?? '');
        if (owner === 'none') return [];
        return {
          owner,
          isAsync: site.isAsync(),
          name: () => site.getFunctionName() ?? '',
          line: () => lineOf(site),
        };
      });
    } finally {
      Reflect.set(Error, 'stackTraceLimit', limit);
    }
  }

  const isOfProgram = internals.threadId > 0 || fileNamed(entry).owner === 'user';
  return { readStack, script: { path: pathOf(entry), isOfProgram } };
};
