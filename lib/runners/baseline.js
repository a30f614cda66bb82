'use strict';
// The committed list of known leaks: a line for each, with no line numbers, so that it outlasts edits.

const fs = require('node:fs');
const path = require('node:path');
const { badOption } = require('../options');
const { native } = require('../runtime/native');

const DEFAULT_FILE = 'looptrace-leaks.txt';
const MAX_SIZE = 16 * 1024 * 1024;
const HEADING = '# Known leaks, which fail no run. LOOPTRACE_LEAKS=accept adds to them.';
const LOCK_PAUSE = 5;

/** @typedef {import('./leaks').Leak} Leak */

/**
 * As an editor may have left it.
 * @param {string} line
 */
const tidy = (line) => line.normalize().replace(/\s+/g, ' ').trim();

/** @param {Buffer} bytes */
function linesIn(bytes) {
  const encoding = bytes[0] === 0xff ? 'utf-16le' : bytes[0] === 0xfe ? 'utf-16be' : 'utf-8';
  return new TextDecoder(encoding)
    .decode(bytes)
    .trimEnd()
    .split(/\r\n?|\n/);
}

/** @param {string[]} lines */
function countsOf(lines) {
  /** @type {Map<string, number>} */
  const counts = new Map();
  for (const line of lines.map(tidy)) counts.set(line, (counts.get(line) ?? 0) + 1);
  return counts;
}

/**
 * "test/a.test.js > edits: timer autosave in src/editor.js"
 * @param {Leak} leak
 * @param {string} cwd
 */
function lineOf({ test, work: { kind, fn, site = fn } }, cwd) {
  const { NOUNS, safe, shortPath } = require('../report/words');
  // Which of one call's requests is the first to be late depends on timing.
  const name = kind !== 'fs' && fn?.origin === 'user' ? fn.name : '';
  const place = site?.file && site.origin !== 'node' ? ` in ${shortPath(site.file, cwd)}` : '';
  const file = test.file && path.relative(cwd, test.file);
  return tidy(safe(`${file} > ${test.name}: ${NOUNS[kind]} ${name}${place}`));
}

class Baseline {
  #cwd;
  #file;
  /** @type {Map<string, number>} */
  #known = new Map();
  /** @type {Map<number, Map<string, number>>} by attempt's number, how often each has been found */
  #found = new Map();

  /**
   * @param {{ leaks: string, baseline?: string }} settings
   * @param {string} cwd
   */
  constructor({ leaks, baseline }, cwd) {
    this.#cwd = cwd;
    this.#file = path.resolve(cwd, baseline ?? DEFAULT_FILE);
    const mayBeMissing = baseline === undefined || leaks === 'accept';
    if (leaks === 'off' || (mayBeMissing && !fs.existsSync(this.#file))) return;
    try {
      if (fs.statSync(this.#file).size > MAX_SIZE) throw new Error('it is larger than 16 MiB');
      this.#known = countsOf(linesIn(fs.readFileSync(this.#file)));
    } catch (error) {
      const { code, message } = /** @type {NodeJS.ErrnoException} */ (error);
      const reason = code === 'ENOENT' ? 'no such file; LOOPTRACE_LEAKS=accept makes it' : message;
      throw badOption(`cannot read the baseline of leaks ${this.#file}: ${reason}`);
    }
  }

  /**
   * A line stands for one leak, and for the same one again in each retry.
   * @param {Leak[]} leaks
   */
  newAmong(leaks) {
    return leaks.filter((leak) => {
      const line = lineOf(leak, this.#cwd);
      const found = this.#found.get(leak.test.retry) ?? new Map();
      this.#found.set(leak.test.retry, found.set(line, (found.get(line) ?? 0) + 1));
      return found.get(line) > (this.#known.get(line) ?? 0);
    });
  }

  /** @param {string[]} lines which keep their order, and so their comments */
  #withFound(lines) {
    const counts = countsOf(lines);
    /** @type {string[]} */
    const added = [];
    for (const [line, count] of [...this.#found.values()].flatMap((found) => [...found])) {
      const missing = count - (counts.get(line) ?? 0);
      if (missing > 0) counts.set(line, count);
      for (let i = 0; i < missing; i++) added.push(line);
    }
    added.sort().reverse();
    /** @type {string[]} */
    const merged = [];
    for (const line of lines) {
      const isLeak = /^[^#]/.test(tidy(line));
      while (isLeak && added.length > 0 && String(added.at(-1)) < tidy(line))
        merged.push(String(added.pop()));
      merged.push(line);
    }
    return [...merged, ...added.reverse()];
  }

  /** Adds what has been found to the file, which other processes of the run do too. */
  accept() {
    const name = path.relative(this.#cwd, this.#file);
    let fd;
    try {
      fd = fs.openSync(this.#file, fs.constants.O_RDWR | fs.constants.O_CREAT);
      while (!native.tryLock(fd))
        Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, LOCK_PAUSE);
      const bytes = fs.readFileSync(fd);
      const lines = this.#withFound(bytes.length === 0 ? [HEADING] : linesIn(bytes));
      fs.ftruncateSync(fd, fs.writeSync(fd, `${lines.join('\n')}\n`, 0));
      return `accepted in ${name}`;
    } catch (error) {
      return `cannot write ${name}: ${/** @type {Error} */ (error).message}`;
    } finally {
      if (fd !== undefined) fs.closeSync(fd);
    }
  }
}

exports.Baseline = Baseline;
