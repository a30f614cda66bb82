'use strict';
// The descriptors above 2 that the command was started with, which are meant for its program.
// Nothing marks them, so Node's own are told by what they are.

const fs = require('node:fs');

const { S_IFMT, S_IWUSR } = fs.constants;
const PERMISSIONS = 0o777;
const IS_LINUX = process.platform === 'linux';

/**
 * @typedef {object} Descriptor
 * @property {number} fd
 * @property {fs.Stats} stats
 * @property {string} [target] what Linux says that it leads to, such as `pipe:[1234]`
 * @property {boolean} [isForWriting]
 */

/**
 * @param {number | 'self'} pid
 * @returns {Descriptor[]} none, if that process's cannot be seen
 */
function descriptorsOf(pid) {
  const folder = IS_LINUX ? `/proc/${pid}/fd` : '/dev/fd';
  /** @param {number} fd */
  function describe(fd) {
    if (!IS_LINUX) return { fd, stats: fs.fstatSync(fd) };
    const link = `${folder}/${fd}`;
    const isForWriting = (fs.lstatSync(link).mode & S_IWUSR) !== 0;
    return { fd, stats: fs.statSync(link), target: fs.readlinkSync(link), isForWriting };
  }
  /** @type {<T>(list: () => T[]) => T[]} */
  const orNone = (list) => {
    try {
      return list();
    } catch {
      return [];
    }
  };
  // The listing's own descriptor is in it, and is closed by now.
  return orNone(() => fs.readdirSync(folder))
    .map(Number)
    .filter((fd) => fd > 2)
    .flatMap((fd) => orNone(() => [describe(fd)]));
}

/** Call it before anything has opened a stream. */
function inheritedDescriptors() {
  const open = descriptorsOf('self');
  const ofParent = IS_LINUX ? descriptorsOf(process.ppid) : [];
  /** @type {(one: Descriptor, other: Descriptor) => boolean} */
  const areEnds = (one, other) =>
    one.target === other.target && one.isForWriting !== other.isForWriting;
  return open.filter((descriptor) => {
    const { stats, target } = descriptor;
    // epoll and eventfd have no type, and a kqueue is a pipe without permissions.
    if (!(stats.mode & S_IFMT) || (stats.isFIFO() && !(stats.mode & PERMISSIONS))) return false;
    // The command may be under the preload itself.
    if (target?.endsWith('.looptrace')) return false;
    // Node holds both ends of its own pipes. So does a child of `make`, but then so does `make`.
    const hasBothEnds =
      target?.startsWith('pipe:') && open.some((other) => areEnds(descriptor, other));
    return !hasBothEnds || ofParent.some((other) => other.target === target);
  });
}

/**
 * @param {object} object
 * @param {string} name
 * @returns {import('../runtime/addon').Untyped}
 */
function bySymbol(object, name) {
  const symbol = Object.getOwnPropertySymbols(object).find(
    ({ description }) => description === name,
  );
  return symbol && Reflect.get(object, symbol);
}

/**
 * Node has taken a forked command's IPC channel for itself, and its variables out of the
 * environment. It reads nothing before the loop turns.
 */
function takeChannel() {
  const handle = bySymbol(process, 'kChannelHandle');
  if (!handle) return undefined;
  const mode = bySymbol(handle, 'kMessageBuffer') ? 'advanced' : 'json';
  return {
    fd: /** @type {number} */ (handle.fd),
    env: { NODE_CHANNEL_FD: String(handle.fd), NODE_CHANNEL_SERIALIZATION_MODE: mode },
    close: () => handle.close(),
  };
}

/**
 * What `spawn` needs to pass them on. Once it has, `release` closes the command's copies, so that
 * the other end sees the program close its own.
 */
function passDescriptors() {
  const inherited = inheritedDescriptors();
  const channel = takeChannel();
  const numbers = [0, 1, 2, ...inherited.map(({ fd }) => fd)];
  /** @type {(number | 'ignore')[]} */
  const stdio = Array(Math.max(...numbers) + 1).fill('ignore');
  for (const fd of numbers) stdio[fd] = fd;
  // Only Linux shows which pipes are Node's own, and closing one of those would abort it.
  const streams = inherited.filter(({ stats }) => IS_LINUX && (stats.isFIFO() || stats.isSocket()));
  return {
    stdio,
    env: channel?.env,
    release() {
      channel?.close();
      for (const { fd } of streams) if (fd !== channel?.fd) fs.closeSync(fd);
    },
  };
}

module.exports = { passDescriptors };
