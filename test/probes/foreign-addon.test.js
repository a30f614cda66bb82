'use strict';
// Another addon's handles share libuv's lists with the probes. Its callbacks land in their phases.

const assert = require('node:assert/strict');
const { before, describe, it } = require('node:test');
const { buildForeignAddon } = require('../addon');
const { DETAILS, needsOracle, observe, program, verify, verifyTangle } = require('../oracle');

describe("another addon's callbacks", needsOracle, () => {
  let foreign;
  before(() => {
    foreign = buildForeignAddon();
  });

  for (const detail of DETAILS) {
    for (const loaded of ['before', 'after']) {
      it(`land in their phases, in their untraced order, when it is loaded ${loaded} recording at ${detail} detail starts`, async () => {
        const args = [program('foreign-handles.js')];
        const traced = await verify(args, { detail, foreign, loaded });
        assert.equal(traced.readings.length, 6 * 2 * 3 * 3);
        for (const { label, phase } of traced.readings) assert.equal(label.split(' ')[1], phase);

        const untraced = await observe(args, { foreign, loaded });
        const orderOf = ({ readings }) =>
          readings.map(({ label }) => label).filter((label) => !/timers|poll/.test(label));
        assert.deepEqual(orderOf(traced), orderOf(untraced));
      });
    }

    it(`may start a recording at ${detail} detail`, async () => {
      for (const queue of ['callback', 'tick', 'microtask'])
        await verify([program('start-anywhere.js')], { detail, foreign, queue });
    });

    it(`may throw, nest MakeCallback and stop the loop at ${detail} detail`, () =>
      verifyTangle({
        detail,
        foreign,
        mischief: ['throw', 'makeCallback', 'stopLoop', 'restart'],
      }));

    it(`may call JavaScript with no callback scope at ${detail} detail`, () =>
      verifyTangle({ detail, foreign, isBare: true, mischief: [] }));
  }
});
