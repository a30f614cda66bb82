'use strict';
// Names the files of rings, and bounds how many of them stay behind.

const fs = require('node:fs');
const path = require('node:path');
const { makeFolder } = require('./folders');
const { native } = require('./native');

const DEFAULT_KEEP = 16;
const RING_FILE = /^\d{8}T\d{6}\.\d{3}Z-p\d+-t(\d+)(-\d+)?\.looptrace(\.draft)?$/;
// Offsets in a file's header; see docs/file-format.md.
const Header = { isCopy: 26, timeOrigin: 32, lastSeen: 64, endChecksum: 96, about: 104, end: 4096 };
const SIGNATURE = 'looptrace\r\n\0\x01\0\0\0';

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
 * A run that ended abruptly gives way only to another such. The others get what is left of the
 * allowance, and at least half of it.
 * @param {string[]} files
 * @param {number} keep
 */
function removeAllBut(files, keep) {
  if (files.length <= keep) return;
  const ended = files
    .filter((file) => !native.isLive(file))
    .flatMap((file) => ifPossible(() => endOf(file)) ?? [])
    .sort((a, b) => b.time - a.time);
  const abrupt = ended.filter(({ wasAbrupt }) => wasAbrupt);
  const orderly = ended.filter(({ wasAbrupt }) => !wasAbrupt);
  const forOrderly = Math.max(keep - abrupt.length, Math.ceil(keep / 2));
  for (const { file } of [...abrupt.slice(keep), ...orderly.slice(forOrderly)])
    ifPossible(() => fs.unlinkSync(file));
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

module.exports = { DEFAULT_KEEP, stamp, withNewFile };
