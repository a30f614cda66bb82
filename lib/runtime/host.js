'use strict';
// Where the addon must not even be loaded. Every Node from 12 on, and every bundle, runs this file.

const OLDEST_NODE = 26;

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
  const isRecent = Number.parseInt(process.versions.node, 10) >= OLDEST_NODE;
  return isRecent ? undefined : refusal(`it needs Node ${OLDEST_NODE} or later`);
}

module.exports = { obstacle, refusal };
