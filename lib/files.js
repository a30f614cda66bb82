'use strict';
// Names the files of rings, and bounds how many of them stay behind.

const fs = require('node:fs');
const path = require('node:path');
const { native } = require('./native');

const DEFAULT_FOLDER = '.looptrace';
const DEFAULT_KEEP = 16;
const RING_FILE = /^\d{8}T\d{6}\.\d{3}Z-p\d+-t(\d+)(-\d+)?\.looptrace(\.draft)?$/;
// Offsets in a file's header; see docs/file-format.md.
const Header = { isCopy: 26, timeOrigin: 32, lastSeen: 64, endChecksum: 96, about: 104, end: 4096 };
const SIGNATURE = 'looptrace\r\n\0\x01\0\0\0';

/**
 * The `recursive` option never returns where a folder that exists answers ENOENT, as in /proc.
 * @param {string} folder
 */
function makeWithParents(folder) {
  if (fs.existsSync(folder)) return;
  makeWithParents(path.dirname(folder));
  try {
    fs.mkdirSync(folder, 0o700);
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'EEXIST') throw error;
  }
}

/**
 * Creates the folder, private to the user. Traces hold paths and log lines, so git is told to
 * ignore the default one.
 * @param {string} folder
 */
function makeFolder(folder) {
  makeWithParents(path.resolve(folder));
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

/**
 * When and how the recording in a file ended. Throws or gives nothing unless the file is a ring.
 * @param {string} file
 */
function endOf(file) {
  const { O_RDONLY, O_NONBLOCK, O_NOFOLLOW } = fs.constants;
  const fd = fs.openSync(file, O_RDONLY | O_NONBLOCK | O_NOFOLLOW);
  try {
    const header = Buffer.alloc(Header.end);
    fs.readSync(fd, header, { position: 0 });
    if (file.endsWith('.draft')) return { file, time: 0, wasAbrupt: false };
    if (!header.toString('latin1').startsWith(SIGNATURE) || header[Header.isCopy]) return;
    // Stores to a mapped file do not keep its modification time up to date.
    const [, origin] = /"timeOrigin":([\d.]+)/.exec(header.toString('latin1', Header.about)) ?? [];
    const age = header.readBigInt64LE(Header.lastSeen) - header.readBigInt64LE(Header.timeOrigin);
    return {
      file,
      time: Math.max(Number(origin ?? 0) + Number(age) / 1e6, fs.fstatSync(fd).mtimeMs),
      wasAbrupt: header.readBigInt64LE(Header.endChecksum) === 0n,
    };
  } finally {
    fs.closeSync(fd);
  }
}

/**
 * A file may be another user's, or another process may have just removed it.
 * @template T
 * @param {() => T} action
 */
function ifPossible(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/**
 * Half of the allowance goes to the runs that ended last. For the rest those that ended abruptly
 * come first, so that a crash outlasts the short-lived processes that follow it.
 * @param {string[]} files
 * @param {number} keep
 */
function removeAllBut(files, keep) {
  if (files.length <= keep) return;
  const older = files
    .filter((file) => !native.isLive(file))
    .flatMap((file) => ifPossible(() => endOf(file)) ?? [])
    .sort((a, b) => b.time - a.time)
    .slice(Math.ceil(keep / 2))
    .sort((a, b) => Number(b.wasAbrupt) - Number(a.wasAbrupt));
  for (const { file } of older.slice(Math.floor(keep / 2))) ifPossible(() => fs.unlinkSync(file));
}

/**
 * Workers have their own allowance, so that a churn of them cannot push out a crashed process.
 * @param {string} folder
 * @param {number} keep
 */
function removeOldFiles(folder, keep) {
  const names = fs.readdirSync(folder).filter((name) => RING_FILE.test(name));
  for (const ofWorkers of [false, true]) {
    const alike = names.filter((name) => (RING_FILE.exec(name)?.[1] !== '0') === ofWorkers);
    removeAllBut(
      alike.map((name) => path.join(folder, name)),
      keep,
    );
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
      const file = path.join(folder, `${name}${attempt ? `-${attempt}` : ''}.looptrace`);
      // The addon opens the file, so Node's permission model is not asked unless we ask it.
      if (internals.process.permission?.has('fs.write', file) === false) {
        throw Object.assign(new Error('it needs --allow-fs-write'), { code: 'ERR_ACCESS_DENIED' });
      }
      try {
        return create(file);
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
