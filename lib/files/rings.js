'use strict';
// Names the files of rings, and bounds how many of them stay behind.

const fs = require('node:fs');
const path = require('node:path');
const { makeFolder } = require('./folders');
const { native } = require('../runtime/native');

const DEFAULT_KEEP = 16;
const RING_FILE = /^\d{8}T\d{6}\.\d{3}Z-p\d+-t(\d+)(-\d+)?\.looptrace(\.draft)?$/;

/**
 * A name that sorts by time.
 * @param {number} time milliseconds since 1970
 * @param {number} pid
 */
function stamp(time, pid) {
  return `${new Date(time).toISOString().replace(/[-:]/g, '')}-p${pid}`;
}

/** @param {string} file */
const pidOfRing = (file) => Number(/Z-p(\d+)-/.exec(path.basename(file))?.[1]);

/** @param {string} file */
const isOfWorker = (file) => RING_FILE.exec(path.basename(file))?.[1] !== '0';

/**
 * The command removes it at once, unless it was killed first.
 * @param {string} ringFile
 */
const captureFileOf = (ringFile) => `${ringFile}.capture`;

/**
 * A draft is a ring whose process died while making it.
 * @param {string} file
 */
function endOf(file) {
  if (!file.endsWith('.draft')) return native.endOfRing(file);
  return native.isLive(file) ? undefined : { time: 0, wasAbrupt: false };
}

/** @param {string} file */
function removeIfPossible(file) {
  try {
    fs.unlinkSync(file);
  } catch {
    // It is another user's, or another process has just removed it.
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
    .flatMap((file) => {
      const end = endOf(file);
      return end ? { file, ...end } : [];
    })
    .sort((a, b) => b.time - a.time);
  const abrupt = ended.filter(({ wasAbrupt }) => wasAbrupt);
  const orderly = ended.filter(({ wasAbrupt }) => !wasAbrupt);
  const forOrderly = Math.max(keep - abrupt.length, Math.ceil(keep / 2));
  for (const { file } of [...abrupt.slice(keep), ...orderly.slice(forOrderly)]) {
    removeIfPossible(file);
    removeIfPossible(captureFileOf(file));
  }
}

/**
 * Workers have their own allowance, so that a churn of them cannot push out a crashed process.
 * @param {string} folder
 * @param {number} keep
 */
function removeOldFiles(folder, keep) {
  const names = fs.readdirSync(folder).filter((name) => RING_FILE.test(name));
  for (const ofWorkers of [false, true]) {
    const alike = names.filter((name) => isOfWorker(name) === ofWorkers);
    removeAllBut(
      alike.map((name) => folder + path.sep + name),
      keep,
    );
  }
}

/**
 * Calls `create` with paths in `dir` until one is new.
 * @template T
 * @param {string} dir
 * @param {number | undefined} keep
 * @param {import('../hooks/internals').Internals} internals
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

module.exports = {
  DEFAULT_KEEP,
  captureFileOf,
  isOfWorker,
  pidOfRing,
  removeIfPossible,
  stamp,
  withNewFile,
};
