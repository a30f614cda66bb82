'use strict';
// Programs whose true verdict is known. The first line of each lists pairs of its console lines, and
// says whether they flip or are fixed. FLIP=1 changes only timing. The labels are model-labelled;
// each flip was seen in an untraced run.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, it } = require('node:test');
const { load } = require('../..');
const { REGISTER, startNode, traceFiles } = require('../support/run');

const CASES = path.join(__dirname, 'cases');

// Some of their pairs pass through state that no trace shows, while other work goes on.
const PARTLY_UNKNOWN = new Set(
  `abort-signal bluebird child-ipc dataloader dgram-lookup fastify-hooks joins locks lru-fetch
  message-channel pool-of-one readline retry semaphore web-streams worker write-callbacks ws-echo
  zlib-flush`.split(/\s+/),
);

async function answersOf(name, flip) {
  const file = path.join(CASES, name);
  const env = {
    FLIP: flip,
    LOOPTRACE_DETAIL: 'stacks',
    LOOPTRACE_CONSOLE: '1',
    LOOPTRACE_DIR: 'traces',
  };
  const { cwd } = await startNode(['-r', REGISTER, file], { env }).done;
  const trace = load(traceFiles(path.join(cwd, 'traces'))[0]);
  const [header] = fs.readFileSync(file, 'utf8').split('\n');
  return Array.from(header.matchAll(/"([^"]+)" < "([^"]+)"/g), ([, a, b]) => trace.why(a, b));
}

describe('why', { concurrency: 3 }, () => {
  for (const name of fs.readdirSync(CASES)) {
    const [, sort, topic] = /^(flip|fixed)-(.*)\./.exec(name);
    const isProven = !PARTLY_UNKNOWN.has(topic);
    const claim = sort === 'flip' ? 'does not guarantee' : isProven ? 'proves' : 'sees no race in';
    it(`${claim} ${name}`, async () => {
      const runs = await Promise.all(
        (sort === 'flip' ? ['', '1'] : ['']).map((flip) => answersOf(name, flip)),
      );
      const allowed =
        sort === 'flip'
          ? ['race', 'unknown']
          : isProven
            ? ['guaranteed']
            : ['guaranteed', 'unknown'];
      assert(runs[0].length > 0);
      for (const { verdict, explanation } of runs.flat())
        assert(allowed.includes(verdict), explanation);
    });
  }
});
