'use strict';
// Even a patch release of Node can change an internal, so that events vanish or a call crashes.
// A build that the tests have not run on must first pass the self-test, in another process.

const { native, shared } = require('./native');
const { refusal } = require('./host');

/** The builds for Linux x64 with glibc that .ci/run tests. */
const TESTED = [
  'node 26.1.0, libuv 1.52.1',
  'node 26.10.0, libuv 1.52.1',
  'node 26.15.1, libuv 1.52.1',
];

function isTested() {
  const { arch, env, versions } = process;
  // A preloaded library can take the place of any of V8's functions.
  if (!native.constants.hasGlibc || arch !== 'x64' || env.LD_PRELOAD) return false;
  return TESTED.includes(`node ${versions.node}, libuv ${versions.uv}`);
}

/** Throws unless this Node can be trusted with a private call. */
function admitNode() {
  if (shared.isSelfTest || isTested()) return;
  const fault = require('./verdicts').faultOfThisNode();
  if (fault !== '') throw refusal(fault);
}

module.exports = { TESTED, admitNode, isTested };
