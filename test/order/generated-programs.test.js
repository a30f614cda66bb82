'use strict';
// Seeded programs that nest every kind of work. PROGRAMS=2000 runs that many for each test.
// `node test/model/check.js soundness 1 SEED` checks one of them again.

const assert = require('node:assert/strict');
const path = require('node:path');
const { describe, it } = require('node:test');
const { FAMILIES } = require('../model/generate');
const { asObserved, runModel } = require('../model/loop');
const { startNode } = require('../support/run');

const PROGRAMS = process.env.PROGRAMS ?? String(2 * FAMILIES.length);

async function check(name, context) {
  const args = [path.join(__dirname, '../model/check.js'), name, PROGRAMS];
  const { stdout, stderr } = await startNode(args, { timeout: 0 }).done;
  assert.notEqual(stdout, '', stderr);
  const { faults, figures } = JSON.parse(stdout);
  for (const [group, counts] of Object.entries(figures))
    context.diagnostic(`${group}: ${JSON.stringify(counts)}`);
  if (faults.length > 0) assert.fail(describeFaults(faults));
  return figures;
}

/** Every seed that failed, by family, and the fault of the shortest program in full. */
function describeFaults(faults) {
  const lists = [...new Set(FAMILIES)].flatMap((name) => {
    const seeds = new Set(faults.filter(({ family }) => family === name).map(({ seed }) => seed));
    return seeds.size > 0 ? `  ${name}: ${[...seeds].join(' ')}` : [];
  });
  const { seed, detail, text, source } = faults.reduce((a, b) =>
    b.source.length < a.source.length ? b : a,
  );
  return ['Seeds with faults:', ...lists, `Seed ${seed}, ${detail}: ${text}`, source].join('\n');
}

describe('in generated programs', { concurrency: 2 }, () => {
  it('the model, untraced Node and the trace agree on order, places and drain counts', (context) =>
    check('agreement', context));

  it('no guaranteed pair is ever seen in the other order, and most pairs are decided', async (context) => {
    const { all, stacks } = await check('soundness', context);
    assert((stacks.unknown ?? 0) < 0.3 * stacks.pairs);
    // Calling everything a race would be sound too, and so would delays that flip nothing.
    assert(stacks.guaranteed > 0.5 * stacks.pairs);
    assert(all.racesSeenBothWays > 0.5 * all.race);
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

  it('puts a refreshed timer behind the others of its delay, and never runs a cleared one', () => {
    const timers = `
      const timer = setTimeout(function refreshed() { mark('refreshed'); }, 2);
      clearTimeout(setTimeout(function cleared() { mark('cleared'); }, 2));
      setTimeout(function other() { mark('other'); }, 2);
      timer.refresh();`;
    const replay = (order) => runModel(timers, asObserved(order)).steps;
    assert.deepEqual(replay(['other', 'refreshed']), ['other', 'refreshed']);
    assert.deepEqual(replay(['refreshed', 'other']), []);
    assert.deepEqual(replay(['cleared']), []);
  });
});
