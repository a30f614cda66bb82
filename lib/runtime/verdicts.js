'use strict';
// Remembers what the self-test found: for this process's threads, for the processes under it, and in
// a file for all of this user's.

const fs = require('node:fs');
const path = require('node:path');
const { version } = require('../../package.json');
const { userFolder } = require('../folders');
const { addonPath, native, Topic } = require('../native');
const { inherited } = require('../preload/tree');

const REMEMBERED = 64;
const SOURCE_FOLDERS = [path.join(__dirname, '../hooks'), path.join(__dirname, 'self-test')];

// A verdict is one line: the fingerprint, a space, and the fault if there is one.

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
  const libraries = [env.LD_PRELOAD, env.DYLD_INSERT_LIBRARIES];
  const facts = [
    version,
    files,
    execPath,
    arch,
    versions.node,
    versions.v8,
    versions.uv,
    libraries,
  ];
  return native.hash(JSON.stringify(facts));
}

const verdictsFile = () => path.join(userFolder(), 'verdicts');

/** @returns {string[]} */
function readVerdicts() {
  try {
    return fs.readFileSync(verdictsFile(), 'utf8').split('\n').slice(0, -1);
  } catch {
    return [];
  }
}

/**
 * Processes that start together wait here for the first one's verdict. Without a folder to write
 * in, each goes ahead alone.
 * @template T
 * @param {(save: (verdicts: string[]) => void) => T} action
 */
function withLock(action) {
  /** @type {number} */
  let fd;
  try {
    fd = fs.openSync(verdictsFile(), 'a', 0o600);
  } catch {
    return action(() => {});
  }
  try {
    native.lockFile(fd);
    return action((verdicts) => {
      try {
        fs.ftruncateSync(fd);
        fs.writeSync(fd, `${verdicts.slice(-REMEMBERED).join('\n')}\n`);
      } catch {
        // The disk is full.
      }
    });
  } finally {
    fs.closeSync(fd);
  }
}

/**
 * @param {string} key
 * @param {(verdicts: string[]) => void} save
 */
function proveAndSave(key, save) {
  const proof = require('./proof').prove();
  const others = readVerdicts().filter((verdict) => !verdict.startsWith(key));
  if (proof.isLasting) save([...others, `${key} ${proof.fault}`]);
  return proof;
}

/** Why this Node cannot be traced, or an empty string. */
function faultOfThisNode() {
  const key = fingerprint();
  /** @param {(string | undefined)[]} verdicts */
  const among = (verdicts) => verdicts.find((verdict) => verdict?.startsWith(key));
  const verdict =
    among([native.firstInProcess(Topic.verdict, ''), inherited().verdict]) ??
    among(readVerdicts()) ??
    withLock((save) => among(readVerdicts()) ?? `${key} ${proveAndSave(key, save).fault}`);
  native.firstInProcess(Topic.verdict, verdict);
  return verdict.slice(key.length + 1);
}

/** Runs the self-test whatever is remembered. */
const proveAgain = () => withLock((save) => proveAndSave(fingerprint(), save));

module.exports = { faultOfThisNode, proveAgain };
