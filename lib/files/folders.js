'use strict';
// The folders that looptrace writes in.

const fs = require('node:fs');
const path = require('node:path');

const DEFAULT_FOLDER = '.looptrace';
const IGNORE_FILE = '.gitignore';
const OTHERS_MAY_WRITE = 0o022;

/**
 * The `recursive` option never returns where a folder that exists answers ENOENT, as in /proc.
 * @param {string} folder
 * @returns {boolean} whether it is new
 */
function makeWithParents(folder) {
  if (fs.existsSync(folder)) return false;
  makeWithParents(path.dirname(folder));
  try {
    fs.mkdirSync(folder, 0o700);
    return true;
  } catch (error) {
    if (/** @type {NodeJS.ErrnoException} */ (error).code !== 'EEXIST') throw error;
    return false;
  }
}

/**
 * Creates the folder, private to the user. Traces hold paths and log lines, so git is told to
 * ignore it, unless it is one that the user has for other things.
 * @param {string} folder
 */
function makeFolder(folder) {
  const isOurs = makeWithParents(path.resolve(folder)) || path.basename(folder) === DEFAULT_FOLDER;
  const ignore = path.join(folder, IGNORE_FILE);
  // A full disk may have left it empty.
  if (isOurs && !fs.statSync(ignore, { throwIfNoEntry: false })?.size)
    fs.writeFileSync(ignore, '*\n');
}

/**
 * Throws if it still holds anything but what `makeFolder` put there.
 * @param {string} folder
 */
function removeFolder(folder) {
  if (String(fs.readdirSync(folder)) === IGNORE_FILE) fs.unlinkSync(path.join(folder, IGNORE_FILE));
  fs.rmdirSync(folder);
}

/**
 * Throws unless the folder could be made and written in. It is not made, since a program that is
 * about to run may mind what its folder holds.
 * @param {string} folder
 */
function expectWritable(folder) {
  let existing = path.resolve(folder);
  while (!fs.existsSync(existing)) existing = path.dirname(existing);
  try {
    fs.rmdirSync(fs.mkdtempSync(path.join(existing, '.looptrace-')));
  } catch (cause) {
    throw new Error(`cannot write in ${folder}: ${/** @type {Error} */ (cause).message}`, {
      cause,
    });
  }
}

const userFolderPath = () =>
  path.join(require('node:os').tmpdir(), `looptrace-${process.geteuid?.()}`);

/** For what belongs to no project. Throws if somebody else could write in it. */
function userFolder() {
  const folder = userFolderPath();
  makeFolder(folder);
  const stats = fs.lstatSync(folder);
  if (!stats.isDirectory() || stats.uid !== process.geteuid?.() || stats.mode & OTHERS_MAY_WRITE)
    throw new Error(`${folder} is not a folder of this user's alone`);
  return folder;
}

/** The paths in which any change makes `node --watch-path` restart this process. */
function watchedPaths() {
  // Plain `--watch` minds only the modules, which its child reports over IPC.
  if (!process.env.WATCH_REPORT_DEPENDENCIES || process.send) return [];
  // The watcher keeps its flags from its child, and only Linux shows them.
  if (process.platform !== 'linux') return ['.'];
  /** @param {string} name */
  const ofWatcher = (name) => fs.readFileSync(`/proc/${process.ppid}/${name}`, 'utf8').split('\0');
  const prefix = 'NODE_OPTIONS=';
  const more =
    ofWatcher('environ')
      .find((entry) => entry.startsWith(prefix))
      ?.slice(prefix.length) ?? '';
  const args = [...ofWatcher('cmdline'), ...require('../preload/tree').wordsOf(more)];
  const options = { 'watch-path': /** @type {const} */ ({ type: 'string', multiple: true }) };
  const { values } = require('node:util').parseArgs({ args, options, strict: false });
  return (values['watch-path'] ?? []).map(String);
}

/**
 * @param {string} file which need not exist yet
 * @returns {string}
 */
const realPathOf = (file) =>
  fs.existsSync(file)
    ? fs.realpathSync(file)
    : path.join(realPathOf(path.dirname(file)), path.basename(file));

/**
 * Where traces go that are meant for a watched folder.
 * @param {string} folder
 */
const standInFor = (folder) => path.join(userFolderPath(), 'watched', folder);

/**
 * The folder, unless a new file in it would restart this process, and so on for ever.
 * @param {string} folder absolute
 */
function unwatched(folder) {
  const holdsIt = (/** @type {string} */ watched) =>
    path.relative(realPathOf(watched), realPathOf(folder)).split(path.sep)[0] !== '..';
  if (folder.startsWith(standInFor('')) || !watchedPaths().some(holdsIt)) return folder;
  userFolder();
  return standInFor(folder);
}

module.exports = {
  DEFAULT_FOLDER,
  expectWritable,
  makeFolder,
  removeFolder,
  standInFor,
  unwatched,
  userFolder,
};
