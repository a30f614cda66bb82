'use strict';
// Names the files of rings, and bounds how many of them stay behind.

const fs = require('node:fs');
const path = require('node:path');
const { native } = require('./native');

const DEFAULT_FOLDER = '.looptrace';
const DEFAULT_KEEP = 16;
const RING_FILE = /^\d{8}T\d{6}\.\d{3}Z-p\d+-t(\d+)(-\d+)?\.looptrace$/;

/**
 * Creates the folder, private to the user. Traces hold paths and log lines, so git is told to
 * ignore the default one.
 * @param {string} folder
 */
function makeFolder(folder) {
  fs.mkdirSync(folder, { recursive: true, mode: 0o700 });
  const parts = folder.split(path.sep);
  if (!parts.includes(DEFAULT_FOLDER)) return;
  const ignore = [...parts.slice(0, parts.lastIndexOf(DEFAULT_FOLDER) + 1), '.gitignore'].join(
    path.sep,
  );
  if (!fs.existsSync(ignore)) fs.writeFileSync(ignore, '*\n');
}

/**
 * A name that sorts by time.
 * @param {number} time milliseconds since 1970
 * @param {number} pid
 */
function stamp(time, pid) {
  return `${new Date(time).toISOString().replace(/[-:]/g, '')}-p${pid}`;
}

/** @param {string} file */
function holdsRing(file) {
  const fd = fs.openSync(file, fs.constants.O_RDONLY | fs.constants.O_NONBLOCK);
  try {
    const start = Buffer.alloc('looptrace'.length);
    fs.readSync(fd, start);
    // A process may have died before it wrote the header.
    return start.toString() === 'looptrace' || start.every((byte) => byte === 0);
  } finally {
    fs.closeSync(fd);
  }
}

/**
 * Workers have their own allowance, so that a churn of them cannot push out a crashed process.
 * @param {string} folder
 * @param {number} keep
 */
function removeOldFiles(folder, keep) {
  const names = fs.readdirSync(folder).sort().reverse();
  for (const ofWorkers of [false, true]) {
    const files = names
      .filter((name) => RING_FILE.test(name) && (RING_FILE.exec(name)?.[1] !== '0') === ofWorkers)
      .map((name) => path.join(folder, name));
    if (files.length <= keep) continue;
    for (const file of files.filter((each) => !native.isLive(each)).slice(keep)) {
      try {
        if (holdsRing(file)) fs.unlinkSync(file);
      } catch {
        // It is another user's, or another process has just removed it.
      }
    }
  }
}

/**
 * Calls `create` with paths in `dir` until one is new.
 * @template T
 * @param {string} dir
 * @param {number | undefined} keep
 * @param {import('./hooks/internals').Internals} internals
 * @param {(path: string) => T} create
 */
function withNewFile(dir, keep = DEFAULT_KEEP, internals, create) {
  try {
    const folder = path.resolve(dir);
    makeFolder(folder);
    removeOldFiles(folder, keep);
    const time = internals.wallOrigin + internals.now();
    const name = `${stamp(time, internals.process.pid)}-t${internals.threadId}`;
    for (let attempt = 0; ; attempt++) {
      try {
        return create(path.join(folder, `${name}${attempt ? `-${attempt}` : ''}.looptrace`));
      } catch (error) {
        if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'EEXIST') throw error;
      }
    }
  } catch (cause) {
    const { code, message } = /** @type {NodeJS.ErrnoException} */ (cause);
    throw Object.assign(new Error(`cannot keep a trace in ${dir}: ${message}`, { cause }), {
      code,
    });
  }
}

module.exports = { DEFAULT_FOLDER, DEFAULT_KEEP, makeFolder, stamp, withNewFile };
