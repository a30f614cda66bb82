'use strict';
// Reads the stack: whose each frame is, and where it was written.

const path = require('node:path');
const callersOf = require('../../hooks/callers');
const keepingRegExpStatics = require('../../hooks/regexp-statics');
const { shortPath } = require('../../report/words');

const FRAMES = 64;
const LONGEST_PATH = 200;
const OWN_FOLDER = path.resolve(__dirname, '../..') + path.sep;
const RUNNERS = /^(mocha\/|@?jest[/-]|@?vitest[/\d]|node:internal\/test_runner\/)/;
// It stands between many packages and `fs`, and says nothing of who called.
const SHIM = 'graceful-fs/';

/**
 * @typedef {'user' | 'dependency' | 'runner' | 'none'} Owner
 * @typedef {{ owner: Owner, name(): string, line(): string }} Frame
 */

/**
 * @param {import('../../hooks/internals').Internals} internals
 * @param {string} root
 */
module.exports = (internals, root) => {
  internals.sourceMappers.push(require('./stack-maps'));
  const locate = require('../../hooks/locations')(internals);
  const { fileURLToPath } = internals.modules.url;
  /** @type {Map<string, { owner: Owner, lines: Map<number, string> }>} */
  const files = new Map();

  /**
   * @param {string} name
   * @returns {Owner}
   */
  function ownerOf(name) {
    const file = name.startsWith('file:///') ? fileURLToPath(name) : name;
    const inProject = file.startsWith(`${root}/`) ? file.slice(root.length) : file;
    const isNode = file.startsWith('node:');
    if (file.startsWith(OWN_FOLDER) || file.startsWith('wasm:') || file === '') return 'none';
    if (!isNode && !inProject.includes('/node_modules/')) return 'user';
    const short = shortPath(file, root);
    if (RUNNERS.test(short)) return 'runner';
    return isNode || short.startsWith(SHIM) ? 'none' : 'dependency';
  }

  /** @param {string} name */
  function fileNamed(name) {
    const file = files.get(name) ?? {
      owner: keepingRegExpStatics(() => ownerOf(name)),
      lines: new Map(),
    };
    files.set(name, file);
    return file;
  }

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
        return { owner, name: () => site.getFunctionName() ?? '', line: () => lineOf(site) };
      });
    } finally {
      Reflect.set(Error, 'stackTraceLimit', limit);
    }
  }

  return { readStack, pathOf, ownerOf: (/** @type {string} */ file) => fileNamed(file).owner };
};
