'use strict';
// looptrace doctor

const { painter, safe, wantsColor } = require('../report/words');
const { isTested } = require('../runtime/gate');
const { proveAgain } = require('../runtime/verdicts');
const { expectOperands, readArguments } = require('./arguments');

/** @param {string[]} args */
module.exports = async function doctor(args) {
  expectOperands(readArguments(args, {}).operands, 'doctor');
  const { arch, platform, versions } = process;
  const paint = painter(wantsColor(process.stdout));
  const node = `Node ${versions.node}`;
  const standing = isTested() ? 'a tested build' : 'not a tested build';
  console.log(`${node}, V8 ${versions.v8}, libuv ${versions.uv}, ${platform} ${arch}: ${standing}`);

  const { checks, fault } = proveAgain();
  for (const check of checks) {
    const result = check.fault ? paint('red', 'FAILED') : paint('green', 'ok    ');
    console.log(`  ${result}  ${check.name}${check.fault ? `: ${safe(check.fault)}` : ''}`);
  }
  if (!fault) {
    const obstacle = await require('../explore/self-test').faultOfEngine();
    console.log(
      obstacle ? `explore and replay cannot run: ${safe(obstacle)}` : 'explore and replay can run.',
    );
  }
  console.log(
    fault ? `looptrace cannot trace ${node}: ${safe(fault)}` : `looptrace can trace ${node}.`,
  );
  return fault ? 1 : 0;
};
