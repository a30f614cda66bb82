'use strict';
// The descriptors above 2 that the command was started with, which are meant for its program. Node
// marks them close-on-exec like its own, so they are told apart by what they are.

const fs = require('node:fs');

const { S_IFMT } = fs.constants;
const PERMISSIONS = 0o777;

/** @param {string} folder */
function descriptorsIn(folder) {
  const names = fs.existsSync(folder) ? fs.readdirSync(folder) : [];
  return names.map(Number).filter((fd) => fd > 2);
}

/** @param {number} fd */
function statusOf(fd) {
  try {
    return [{ fd, stats: fs.fstatSync(fd, { bigint: true }) }];
  } catch {
    // It was the listing's own.
    return [];
  }
}

/** @param {number} fd */
function isSharedWithParent(fd) {
  try {
    const target = fs.readlinkSync(`/proc/self/fd/${fd}`);
    const folder = `/proc/${process.ppid}/fd`;
    const isSame = (/** @type {number} */ each) => fs.readlinkSync(`${folder}/${each}`) === target;
    return !target.startsWith('pipe:') || descriptorsIn(folder).some(isSame);
  } catch {
    return false;
  }
}

/** Call it before anything has opened a stream. */
function inheritedDescriptors() {
  const open = descriptorsIn('/dev/fd').flatMap(statusOf);
  return open
    .filter(({ fd, stats }) => {
      const mode = Number(stats.mode);
      // epoll and eventfd have no type, and a kqueue is a pipe without permissions.
      if (!(mode & S_IFMT)) return false;
      if (!stats.isFIFO()) return true;
      // Node holds both ends of its own pipes. So does a child of `make`, but then so does `make`.
      const hasBothEnds = open.some((other) => other.fd !== fd && other.stats.ino === stats.ino);
      return mode & PERMISSIONS && (!hasBothEnds || isSharedWithParent(fd));
    })
    .map(({ fd }) => fd);
}

/**
 * @param {object} object
 * @param {string} name
 * @returns {import('../addon').Untyped}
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

/** What `spawn` needs to pass them on. Once it has, `release` leaves the program their only user. */
function passDescriptors() {
  const descriptors = inheritedDescriptors();
  const channel = takeChannel();
  /** @type {(number | 'ignore')[]} */
  const stdio = Array(Math.max(2, ...descriptors) + 1).fill('ignore');
  for (const fd of [0, 1, 2, ...descriptors]) stdio[fd] = fd;
  return {
    stdio,
    env: channel?.env,
    release() {
      channel?.close();
      for (const fd of descriptors) if (fd !== channel?.fd) fs.closeSync(fd);
    },
  };
}

module.exports = { passDescriptors };
