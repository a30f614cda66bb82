'use strict';
// Remembers what the self-test found: for this process's threads, for the processes under it, and in
// a file for all of this user's.

const fs = require('node:fs');
const path = require('node:path');
const { version } = require('../../package.json');
const { userFolder } = require('../files/folders');
const { addonPath, native, Topic } = require('./native');
const { inherited } = require('../preload/tree');

const REMEMBERED = 64;
// A failure may be the moment's, as when memory ran out.
const FAULT_LIFE_MS = 60_000;
const LOCK_WAIT_MS = 30_000;
const LOCK_RETRY_MS = 5;
const SOURCE_FOLDERS = [path.join(__dirname, '../hooks'), path.join(__dirname, 'self-test')];

/** @typedef {{ key: string, fault: string, time: number }} Verdict */

/** Changes with anything that a verdict depends on. */
function fingerprint() {
  const sources = SOURCE_FOLDERS.flatMap((folder) =>
    fs.readdirSync(folder).map((name) => path.join(folder, name)),
  );
  const files = [addonPath, ...sources].map((file) => {
    const { size, mtimeMs } = fs.statSync(file);
    // An image's layers keep whole seconds.
    return [size, Math.floor(mtimeMs / 1000)];
  });
  const { arch, env, execPath, versions } = process;
  const node = [execPath, arch, versions.node, versions.v8, versions.uv];
  const libraries = [env.LD_PRELOAD, env.DYLD_INSERT_LIBRARIES];
  return native.hash(JSON.stringify([version, files, node, libraries]));
}

const verdictsFile = () => path.join(userFolder(), 'verdicts.json');

/** @returns {Verdict[]} those that still hold */
function readVerdicts() {
  try {
    /** @type {Verdict[]} */
    const verdicts = JSON.parse(fs.readFileSync(verdictsFile(), 'utf8'));
    return verdicts.filter(({ fault, time }) => !fault || Date.now() - time < FAULT_LIFE_MS);
  } catch {
    return [];
  }
}

/**
 * Processes that start together wait here for the first one's verdict. Without a folder to write
 * in, each goes ahead alone.
 * @template T
 * @param {() => T} action
 */
function withLock(action) {
  /** @type {number} */
  let fd;
  try {
    fd = fs.openSync(verdictsFile(), 'a', 0o600);
  } catch {
    return action();
  }
  try {
    const nap = new Int32Array(new SharedArrayBuffer(4));
    for (let waited = 0; waited < LOCK_WAIT_MS && !native.tryLock(fd); waited += LOCK_RETRY_MS)
      Atomics.wait(nap, 0, 0, LOCK_RETRY_MS);
    return action();
  } finally {
    fs.closeSync(fd);
  }
}

/** @param {string} key */
function proveAndSave(key) {
  const proof = require('./proof').prove();
  if (!proof.hasRun) return proof;
  const others = readVerdicts().filter((verdict) => verdict.key !== key);
  const verdicts = [...others.slice(1 - REMEMBERED), { key, fault: proof.fault, time: Date.now() }];
  try {
    fs.writeFileSync(verdictsFile(), JSON.stringify(verdicts));
  } catch {
    // The next process tree proves it again.
  }
  return proof;
}

/** Why this Node cannot be traced, or an empty string. */
function faultOfThisNode() {
  const key = fingerprint();
  // Between threads and processes, a verdict is its key followed by its fault.
  const told = [native.firstInProcess(Topic.verdict, ''), inherited().verdict];
  const saved = () => readVerdicts().find((verdict) => verdict.key === key);
  const fault =
    told.find((verdict) => verdict?.startsWith(key))?.slice(key.length) ??
    (saved() ?? withLock(() => saved() ?? proveAndSave(key))).fault;
  native.firstInProcess(Topic.verdict, key + fault);
  return fault;
}

/** Runs the self-test whatever is remembered. */
const proveAgain = () => withLock(() => proveAndSave(fingerprint()));

module.exports = { faultOfThisNode, proveAgain };
