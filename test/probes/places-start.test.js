'use strict';
// Recording may begin anywhere. `where()` may say 'unknown' until the first boundary, and a trace
// taken after it may not.

const assert = require('node:assert/strict');
const { describe, it } = require('node:test');
const { DETAILS, needsOracle, program, verify, verifySource } = require('../oracle');

const SPOTS = JSON.stringify(program('spots.js'));
const IN_CJS = `const { sayEverywhere } = require(${SPOTS});`;
const IN_ESM = `import spots from ${SPOTS}; const { sayEverywhere } = spots;`;
const BEGIN = `witness.start(); sayEverywhere('here');`;

const TOPS = {
  'at the top of a CommonJS entry': [`${IN_CJS} ${BEGIN}`],
  'at the top of an ES module': [`${IN_ESM} ${BEGIN}`, { name: 'app.mjs' }],
  'after a top-level await': [
    `${IN_ESM} await new Promise((resolve) => setTimeout(resolve)); ${BEGIN}`,
    { name: 'app.mjs' },
  ],
  'in a CommonJS entry that --import has delayed': [
    `${IN_CJS} ${BEGIN}`,
    { flags: ['--import', 'data:text/javascript,'] },
  ],
  'in a tick before the loop': [`${IN_CJS} process.nextTick(() => { ${BEGIN} });`],
  'in a microtask before the loop': [`${IN_CJS} queueMicrotask(() => { ${BEGIN} });`],
  'in the timers pass before the loop': [
    `${IN_CJS} setTimeout(() => { ${BEGIN} }); for (const end = Date.now() + 3; Date.now() < end; );`,
  ],
  'in a natural exit': [`${IN_CJS} process.on('exit', () => { ${BEGIN} });`],
  'in an exit that a timer asked for': [
    `${IN_CJS} process.on('exit', () => { ${BEGIN} }); setTimeout(() => process.exit());`,
  ],
};

for (const detail of DETAILS) {
  describe(`places at ${detail} detail are true when recording starts`, needsOracle, () => {
    for (const [where, [source, options]] of Object.entries(TOPS))
      it(where, () => verifySource(source, { detail }, options));

    for (const queue of ['callback', 'tick', 'microtask', 'second round']) {
      it(`in the ${queue} of every kind of event`, async () => {
        const { readings } = await verify([program('start-anywhere.js')], { detail, queue });
        const phases = new Set(readings.map(({ phase }) => phase));
        assert.deepEqual(phases, new Set(['main', 'timers', 'pending', 'poll', 'check', 'close']));
      });
    }
  });
}
