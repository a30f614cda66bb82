// `setupFiles: ['looptrace/vitest']`. Vitest evaluates this again for each test file.

import { createRequire } from 'node:module';
// @ts-expect-error It is the user's Vitest, which is no dependency of looptrace.
import * as vitest from 'vitest';

const { requireOutside } = createRequire(import.meta.url)('./outside.js');

if (!('__vitest_worker__' in globalThis)) {
  throw new Error("looptrace/vitest belongs in Vitest's test.setupFiles");
}
if (vitest.TestRunner === undefined) throw new Error('looptrace/vitest needs Vitest 4.1 or later');

requireOutside('./vitest-runner.js').attach(vitest.TestRunner, globalThis);
