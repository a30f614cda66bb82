'use strict';
// Where an item was made. A site is the same in another run and in another checkout, so it has
// relative paths and none of Node's lines: "dependency.js:80 < app.js:9 < app.test.js:4".

const path = require('node:path');
const callersOf = require('../../hooks/callers');
const keepingRegExpStatics = require('../../hooks/regexp-statics');
const { safe, shortPath } = require('../../report/words');

const [CURRENT_SITE, UNKNOWN_SITE, IS_FULL] = [0, 1, 2];
const FRAMES = 64;
const OWN_FOLDER = path.resolve(__dirname, '../..') + path.sep;
const RUNNERS = ['mocha/', 'jest', '@jest/', 'vitest', '@vitest/', 'node:internal/test_runner/'];
// It stands between many packages and `fs`, and says nothing of who called.
const SHIM = 'graceful-fs/';
const NOWHERE = { via: '', lines: /** @type {string[]} */ ([]), name: '', isOfProgram: false };

/**
 * @typedef {object} Place what work that has no line of the user's on its stack inherits
 * @property {number} id
 * @property {string[]} lines the user's, innermost and outermost
 * @property {string} name
 * @property {string} via
 * @property {boolean} isOfProgram the user's code led to it
 *
 * @typedef {{ owner: 'user' | 'dependency' | 'runner' | 'none', lines: Map<number, string> }} File
 */

/**
 * @param {import('../../hooks/internals').Internals} internals
 * @param {import('../types').Engine} engine
 * @param {Int32Array} cells
 * @param {string} root
 */
module.exports = (internals, engine, cells, root) => {
  internals.sourceMappers.push(require('./stack-maps'));
  const locate = require('../../hooks/locations')(internals);
  const { fileURLToPath } = internals.modules.url;
  /** @type {Map<string, File>} */
  const files = new Map();
  /** @type {Map<string, Place>} */
  const places = new Map();
  /** @type {Place[]} */
  const byId = [];
  /** @type {WeakMap<object, Place>} */
  const ofTicks = new WeakMap();
  const running = internals.bindings.asyncWrap.execution_async_resources;

  /** @param {string} name */
  function ownerOf(name) {
    const file = name.startsWith('file:///') ? fileURLToPath(name) : name;
    const inProject = file.startsWith(`${root}/`) ? file.slice(root.length) : file;
    const isNode = file.startsWith('node:');
    if (file.startsWith(OWN_FOLDER) || file.startsWith('wasm:') || file === '') return 'none';
    if (!isNode && !inProject.includes('/node_modules/')) return 'user';
    const short = shortPath(file, root);
    if (RUNNERS.some((runner) => short.startsWith(runner))) return 'runner';
    return isNode || short.startsWith(SHIM) ? 'none' : 'dependency';
  }

  /** @param {NodeJS.CallSite} frame */
  function fileOf(frame) {
    const name = frame.getFileName() ?? '';
    if (!files.has(name))
      files.set(name, { owner: keepingRegExpStatics(() => ownerOf(name)), lines: new Map() });
    return /** @type {File} */ (files.get(name));
  }

  /** @param {NodeJS.CallSite} frame */
  function lineOf(frame) {
    const { lines } = fileOf(frame);
    const offset = frame.getPosition();
    if (!lines.has(offset)) {
      const [file, line] = locate(
        String(frame.getFileName()),
        Number(frame.getLineNumber()),
        Number(frame.getColumnNumber()),
      );
      lines.set(
        offset,
        keepingRegExpStatics(() => `${shortPath(file, root).slice(-200)}:${line}`),
      );
    }
    return String(lines.get(offset));
  }

  /**
   * @param {Omit<Place, 'id'>} place
   * @param {{ isSearched: boolean, isDirect?: boolean }} traits
   */
  function intern({ via, lines, name, isOfProgram }, { isSearched, isDirect = false }) {
    const text = [via, ...lines].filter(Boolean).join(' < ') || 'node';
    const key = `${text} ${name} ${isOfProgram} ${isSearched} ${isDirect}`;
    if (!places.has(key)) {
      const details = JSON.stringify({
        via,
        line: lines[0] ?? '',
        name: name.slice(0, 200),
        isDirect,
      });
      const id = engine.site(text, details, Number(isSearched));
      byId[id] = { id, via, lines, name, isOfProgram };
      places.set(key, byId[id]);
      // Once the program has done anything, a callback of unknown origin may be its own.
      if (isSearched && cells[UNKNOWN_SITE] === 0)
        cells[UNKNOWN_SITE] = intern({ ...NOWHERE, isOfProgram }, { isSearched });
    }
    return /** @type {Place} */ (places.get(key)).id;
  }

  /** The stack, or none once the log is full. */
  function frames() {
    if (cells[IS_FULL]) return [];
    const limit = Error.stackTraceLimit;
    Reflect.set(Error, 'stackTraceLimit', FRAMES);
    try {
      return callersOf(internals, frames);
    } finally {
      Reflect.set(Error, 'stackTraceLimit', limit);
    }
  }

  const currentPlace = () =>
    ofTicks.get(running[running.length - 1]) ?? byId[cells[CURRENT_SITE]] ?? NOWHERE;

  /**
   * Node puts off much to a tick, as it does opening a stream's file. Reading the stack of each
   * would be slow, so it is done only while no line is known.
   * @param {object} tick
   */
  function noteTick(tick) {
    const current = currentPlace();
    ofTicks.set(tick, current.lines.length > 0 ? current : byId[siteOf(frames())]);
  }

  /** @param {NodeJS.CallSite[]} stack */
  function siteOf(stack) {
    const owners = stack.map((frame) => fileOf(frame).owner);
    const top = owners.findIndex((owner) => owner !== 'none');
    const inner = owners.indexOf('user');
    const current = currentPlace();
    const isOfProgram = current.isOfProgram || inner !== -1;
    if (owners[top] === 'runner') return intern({ ...NOWHERE, isOfProgram }, { isSearched: false });
    if (top === -1) return intern(current, { isSearched: isOfProgram });

    const via = top === inner ? '' : lineOf(stack[top]);
    if (inner === -1) return intern({ ...current, via }, { isSearched: isOfProgram });
    const lines = [...new Set([inner, owners.lastIndexOf('user')].map((at) => lineOf(stack[at])))];
    const name = stack[inner].getFunctionName() ?? '';
    return intern({ via, lines, name, isOfProgram }, { isSearched: true, isDirect: true });
  }

  // A worker has no script yet, and under `--test` the argument is not this process's own.
  const { execArgv, argv } = internals.process;
  const entry = internals.threadId > 0 || execArgv.includes('--test') ? '' : (argv[1] ?? '');
  const script = keepingRegExpStatics(() => safe(shortPath(entry, root)));

  function siteOfScript() {
    const isOfProgram = internals.threadId > 0 || ownerOf(entry) === 'user';
    const site = intern(
      { ...NOWHERE, lines: [script], isOfProgram },
      { isSearched: isOfProgram, isDirect: true },
    );
    // What Node does on the way to the script is not the script's.
    byId[site].lines = [];
    return site;
  }

  return {
    script,
    frames,
    noteTick,
    siteOf,
    siteOfScript: () => keepingRegExpStatics(siteOfScript),
    /** @param {NodeJS.CallSite} frame */
    ownerOf: (frame) => fileOf(frame).owner,
  };
};
