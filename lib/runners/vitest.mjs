// `setupFiles: ['looptrace/vitest']`. Vitest evaluates this again for each test file.

import { createRequire } from 'node:module';
// @ts-expect-error It is the user's Vitest, which is no dependency of looptrace.
import * as vitest from 'vitest';

const { requireOutside } = createRequire(import.meta.url)('./outside.js');

if (!('__vitest_worker__' in globalThis)) {
  throw new Error("looptrace/vitest belongs in Vitest's test.setupFiles");
}

/** Before Vitest 4.1 these had entry points of their own, which Vite must not try to resolve. */
async function olderRunner() {
  const [{ VitestTestRunner }, { getFn }] = await Promise.all(
    ['runners', 'suite'].map((entry) => import(/* @vite-ignore */ ['vitest', entry].join('/'))),
  );
  return { prototype: VitestTestRunner.prototype, getTestFn: getFn };
}

requireOutside('./vitest-runner.js').attach(vitest.TestRunner ?? (await olderRunner()), globalThis);
