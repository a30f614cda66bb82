'use strict';
// Seeded programs that nest every kind of work. PROGRAMS=2000 runs that many for each test.

const assert = require('node:assert/strict');
const path = require('node:path');
const { describe, it } = require('node:test');
const { asObserved, runModel } = require('../model/loop');
const { startNode } = require('../support/run');

const PROGRAMS = process.env.PROGRAMS ?? '25';

async function check(name, context) {
  const args = [path.join(__dirname, '../model/check.js'), name, PROGRAMS];
  const { stdout, stderr, status } = await startNode(args, { timeout: 0 }).done;
  assert.equal(status, 0, stderr);
  const { faults, figures } = JSON.parse(stdout);
  context.diagnostic(JSON.stringify(figures));
  assert.equal(faults.length, 0, faults[0]);
  return figures;
}

describe('in generated programs', { concurrency: 2 }, () => {
  it('the model, untraced Node and the trace agree on order, places and drain counts', (context) =>
    check('agreement', context));

  it('no guaranteed pair is ever seen in the other order, and few are unknown', async (context) => {
    const {
      pairs,
      guaranteed,
      unknown = 0,
      race,
      racesSeenBothWays,
    } = await check('soundness', context);
    assert(unknown < 0.05 * pairs);
    // Calling everything a race would be sound too, and so would delays that flip nothing.
    assert(guaranteed > 0.5 * pairs);
    assert(racesSeenBothWays > 0.5 * race);
  });
});

describe('the model', () => {
  const source = `
    io(function read() {
      mark('read');
      setTimeout(function timeout() { mark('timeout'); }, 0);
      setImmediate(function immediate() { mark('immediate'); });
      io(function again() { mark('again'); });
    });`;
  const allows = (order) =>
    String(runModel(source, asObserved(order)).marks.map(({ label }) => label)) === String(order);

  it('allows either end of a race', () => {
    assert(allows(['read', 'immediate', 'timeout', 'again']));
    assert(allows(['read', 'immediate', 'again', 'timeout']));
  });

  it('refuses an order that the rules forbid', () =>
    assert(!allows(['read', 'timeout', 'immediate', 'again'])));
});
