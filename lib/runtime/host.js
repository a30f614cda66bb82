'use strict';
// Where the addon must not even be loaded. Every Node from 12 on, and every bundle, runs this file.

const NODES = '20.16 or a later 20, or 22.3 or later';

/** @param {string} message */
function unsupported(message) {
  return Object.assign(new Error(message), { code: 'ERR_LOOPTRACE_UNSUPPORTED' });
}

/** @param {string} reason */
function refusal(reason) {
  const error = unsupported(`looptrace cannot trace Node ${process.versions.node}: ${reason}`);
  return Object.defineProperty(error, 'reason', { value: reason });
}

function isBundled() {
  // A bundler gives the bundle's name, a relative one or none.
  const file = typeof __filename === 'string' ? __filename.split('\\').join('/') : '';
  return !file.endsWith('/runtime/host.js') || !(file.startsWith('/') || file[1] === ':');
}

/** An error that says why nothing can be recorded here, if that is so. */
function obstacle() {
  if (isBundled()) {
    return unsupported(
      'looptrace cannot load its addon from a bundle; mark the package as external in the bundler',
    );
  }
  // These claim a version of Node, but have another loop or another engine.
  const runtime = ['Deno', 'Bun', 'Electron'].find((name) => process.versions[name.toLowerCase()]);
  if (runtime) {
    const version = process.versions[runtime.toLowerCase()];
    return unsupported(`looptrace cannot trace ${runtime} ${version}: it needs Node`);
  }
  const [major, minor] = process.versions.node.split('.').map(Number);
  const isRecent = major > 22 || (major === 22 && minor >= 3) || (major === 20 && minor >= 16);
  return isRecent ? undefined : refusal(`it needs Node ${NODES}`);
}

module.exports = { obstacle, refusal };
