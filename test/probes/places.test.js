'use strict';
// Each line of each case is where the native stack says it is, and tracing changes no order.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, it } = require('node:test');
const { DETAILS, needsOracle, observe } = require('../oracle');

const CASES = path.join(__dirname, '../oracle/cases');
const behaviourOf = ({ readings, status }) => [...readings.map(({ label }) => label), status];

describe('places, recorded from a preload', needsOracle, () => {
  for (const name of fs.readdirSync(CASES)) {
    it(`match the native stack in ${name}`, async () => {
      const file = path.join(CASES, name);
      const drains = /^\/\/ drains: (.*)/m.exec(fs.readFileSync(file, 'utf8'))?.[1];
      const untraced = await observe([file]);
      assert.notEqual(untraced.readings.length, 0);
      for (const detail of DETAILS) {
        const traced = await observe([file], { detail, fromPreload: true });
        assert.deepEqual(traced.faults, [], `${detail}: ${traced.faults.join('\n')}`);
        if (!name.includes('.race.')) assert.deepEqual(behaviourOf(traced), behaviourOf(untraced));
        if (drains) assert.equal(traced.drains.join(' '), drains);
      }
    });
  }
});
