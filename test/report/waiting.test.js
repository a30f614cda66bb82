'use strict';
// The command's own output says how each program in waiting/ ended and what it left. The first line
// of each has the right result, which is model-labelled and goes by line, so they are not formatted. A healthy program gets nothing.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const path = require('node:path');
const { describe, it } = require('node:test');
const { load } = require('../..');
const { filesOf, runPreloaded } = require('../formats/fixtures');
const { CLI, REGISTER, ROOT, scratch, startNode, traceFiles } = require('../support/run');

const sourceOf = (name) => fs.readFileSync(path.join(__dirname, 'waiting', `${name}.cjs`), 'utf8');

/** Runs `source` under the command. With `isHeld` it gets a Ctrl-C once it has printed "up". */
async function run(source, { name = 'app.js', flags = [], isHeld, env } = {}) {
  const cwd = scratch({ [name]: source });
  const started = startNode([CLI, '--stall=0', ...flags, name], { cwd, env });
  if (isHeld) await started.printed(/up/).then(() => started.child.kill('SIGINT'));
  const { stderr } = await started.done;
  const traces = traceFiles(path.join(cwd, '.looptrace')).map(load);
  // An overloaded machine can stop any callback for long enough to count as blocking.
  const findings = traces[0].findings().filter(({ kind }) => kind !== 'blocking');
  return { stderr, trace: traces[0], traces, findings };
}

const PROGRAMS = {
  'exit-drops-log': [
    /! process\.exit at app\.js:9 cut off the fs\.(open request \(from app\.js:5\) and the write at|write request \(queued at) app\.js:8/,
    /^ended: process\.exit\(1\) at app\.js:9$/m,
  ],
  'grandchild-holds-pipe': [
    /^killed by SIGINT\n {2}the stdout pipe of sh \(spawned at app\.js:5\) keeps the loop alive, though the child has exited\n {2}the await in run \(app\.js:8\) waits on the 'close' event\n\n/m,
  ],
  'never-exits': [
    /^killed by SIGINT\n.* interval refreshToken .*app\.js:2\) keeps .*\n.* server on port \d+ .*app\.js:3\) keeps .*\n {2}the await in main \(app\.js:4\) waits .*\n\n/m,
  ],
  'pending-all': [3, 4, 5, 6, 7].map(
    (line) => new RegExp(`! the await at app\\.js:${line} was still pending .* made at app\\.js:2`),
  ),
  'pool-starves-fs': [
    /! the fs request \(queued at app\.js:6\) waited at least [\d,]+ ms for one of the pool's 4 threads, behind the crypto request \(queued at app\.js:4\) and 3 more like it/,
  ],
  'race-timer-holds-exit': [
    /! only the 1,500 ms timer reject \(queued at app\.js:3\) kept the process alive .* lost its race/,
  ],
};

describe('the programs', { concurrency: 3 }, () => {
  for (const [name, patterns] of Object.entries(PROGRAMS)) {
    it(name, async () => {
      const isHeld = name === 'never-exits';
      const sign = isHeld ? "setTimeout(() => console.log('up'), 50);" : '';
      const { stderr } = await run(sourceOf(name) + sign, { isHeld });
      for (const pattern of patterns) assert.match(stderr, pattern);
    });
  }

  const underTest = (name) =>
    startNode(['-r', 'looptrace/node-test', '--test-reporter=tap', 'app.js'], {
      cwd: scratch({ 'app.js': sourceOf(name) }),
    });

  it('failure-omits-pending', async () => {
    const { stdout } = await underTest('failure-omits-pending').done;
    assert.match(
      stdout,
      /still in flight:\n# +the crypto request (onSaved )?\(queued at app\.js:5\)/,
    );
  });

  it('unclosed-server', async () => {
    const { child, printed } = underTest('unclosed-server');
    await printed(/kept alive by:\n# +the server on port \d+ \(from app\.js:3\), left by "forgets/);
    child.kill();
  });
});

const ENDINGS = [
  ['process.exitCode = 3;', { how: 'finished', code: 3 }],
  ["process.on('exit', () => { process.exitCode = 4; });", { how: 'finished', code: 4 }],
  ['setTimeout(() =>\nprocess.exit(2));', { how: 'exit', code: 2, line: 2 }],
  [
    "setTimeout(() => {\nthrow new RangeError('far'); });",
    { how: 'error', code: 1, line: 2, error: 'RangeError: far' },
  ],
  ["Promise.reject(new Error('lost'));", { how: 'error', code: 1, line: 1, error: 'Error: lost' }],
  [
    "\nthrow new Error('quoted\\n    at other (/other.js:9:9)' + 'x'.repeat(5000));",
    { how: 'error', code: 1, line: 2, error: 'Error: quoted' },
  ],
  ["throw 'text';", { how: 'error', code: 1, error: 'a thrown string: text' }],
  [
    "process.on('uncaughtException', () =>\nprocess.exit(9)); throw new Error('first');",
    { how: 'exit', code: 9, line: 2, error: 'Error: first' },
  ],
  [
    "process.on('unhandledRejection', () =>\nprocess.exit(1)); Promise.reject(new TypeError('lost'));",
    { how: 'exit', code: 1, line: 2, error: 'TypeError: lost' },
  ],
  [
    "process.on('uncaughtException', () => setTimeout(() =>\nprocess.exit(1), 20)); null.x;",
    {
      how: 'exit',
      code: 1,
      line: 2,
      error: "TypeError: Cannot read properties of null (reading 'x')",
    },
  ],
  [
    "process.on('uncaughtException', () => setTimeout(() =>\nprocess.exit(0), 20)); null.x;",
    { how: 'exit', code: 0, line: 2 },
  ],
  [
    "process.on('uncaughtException', () => null.x);\nthrow new Error('first');",
    { how: 'error', line: 2, error: 'Error: first', listenerThrew: true },
  ],
  [
    "process.on('uncaughtException', () => setTimeout(() =>\nprocess.exit(1), 20, Promise.reject(1))).on('unhandledRejection', () => {}); throw new Error('first');",
    { how: 'exit', code: 1, line: 2, error: 'Error: first' },
  ],
  [
    "process.on('uncaughtException', () => {}).on('unhandledRejection', () =>\nprocess.exit(1)); setImmediate(setTimeout, () => Promise.reject(new TypeError('fatal'))); throw new Error('survived');",
    { how: 'exit', code: 1, line: 2, error: 'TypeError: fatal' },
  ],
  [
    "process.on('uncaughtException', () => {}).on('unhandledRejection', (_, late) => setTimeout(() => late.catch(() => {}))).on('rejectionHandled', () =>\nprocess.exit(1)); setImmediate(() => Promise.reject(1)); throw new Error('first');",
    { how: 'exit', code: 1, line: 2, error: 'Error: first' },
  ],
  [
    "process.on('unhandledRejection', () => setTimeout(() =>\nprocess.exit(143))); Promise.reject(1);",
    { how: 'exit', code: 143, line: 2 },
  ],
  [
    "process.on('exit', () => {\nthrow new Error('last'); });",
    { how: 'error', line: 2, error: 'Error: last' },
  ],
  ['1;\n1 +;', { how: 'error', code: 1, line: 2, error: "SyntaxError: Unexpected token ';'" }],
  ["process.on('uncaughtException', () => {}); throw 1;", { how: 'finished', code: 0 }],
  ["process.kill(process.pid, 'SIGKILL');", { how: 'killed', signal: 'SIGKILL' }],
];

describe('the ending', { concurrency: 3 }, () => {
  for (const [source, expected] of ENDINGS) {
    it(`of ${source.replace('\n', ' ')}`, async () => {
      const { trace } = await run(source, { flags: ['--detail=drains'] });
      const { location, stack, ...rest } = trace.ending;
      if (stack || rest.error?.includes('Error')) assert.match(stack, /^at .*app\.js:\d/);
      assert.deepEqual({ ...rest, ...(location && { line: location.line }) }, expected);
      assert.deepEqual(trace.pending(), []);
    });
  }

  for (const thrown of [
    "new DOMException('bad\\n    at SECRET')",
    "((e) => Object.assign(e, { message: 'now ' + e.stack.length }))(new Error('a\\n    at SECRET (/x.js:1:2)\\nb'))",
    "((e) => Object.assign(e, { message: 'now ' + e.stack.length }))(new Error('a\\n    at SECRET (/x.js:1:2)'))",
    "((e) => Object.assign(e, { message: e.stack.slice(0, 0) }))(new Error('a\\n    at https://host/?SECRET:1:2'))",
    "((e) => Object.assign(e, { message: e.stack[7] }))(new Error('a b\\n    at SECRET 12:30:45'))",
    "((key) => Object.assign({}, { [key]: function make() { return new Error(); } })[key]())('SEC' + 'RET')",
    "Object.assign(new Error('a\\n    at SECRET (/x.js:1:2)'), { name: '' })",
    "Object.assign(new Error(), { code: 'no user SECRET' })",
    "((e) => Object.assign(e, { stack: e.stack + '\\n    at https://host/?SECRET:1:2' }))(new Error('a'))",
    "Object.assign(new Error('SECRET'), { cause: 'SECRET', code: 'E_MINE' })",
  ]) {
    it(`keeps the message of ${thrown} out of a file without console lines`, () => {
      const [file] = filesOf(runPreloaded(`throw ${thrown};`));
      assert.equal(load(file).ending.location.line, 1);
      assert(!fs.readFileSync(file).includes('SECRET'));
    });
  }

  it("calls no code of the program's for the stack of an error that a listener exits for", () => {
    for (const setUp of [
      "Error.prepareStackTrace = () => console.log('formatted');",
      "Error = require('node:vm').runInNewContext('Error.prepareStackTrace = log; Error', { log: () => console.log('formatted') });",
      "Object.defineProperty(Error.prototype, 'name', { get: () => console.log('asked') });",
    ]) {
      const run = runPreloaded(`${setUp} process.on('uncaughtException', () => process.exit(1));
        setTimeout(() => { throw new Error(); });`);
      assert.equal(run.stdout, '');
      assert.match(load(filesOf(run)[0]).ending.stack, /app\.js:2:/);
    }
  });

  it('has the stack and the code of an error that is no native one', () => {
    const run =
      runPreloaded(`function Old() { Error.captureStackTrace(this, Old); this.code = 11000; }
      setTimeout(() => { process.nextTick(() => {}); throw new Old(); });`);
    const trace = load(filesOf(run)[0]);
    assert.deepEqual([trace.ending.error, trace.ending.location.line], ['Old [11000]', 2]);
    assert(!trace.findings().some(({ kind }) => kind === 'aborted-drain'));
  });

  it('is put down to the heap in a worker that reaches its limit', () => {
    const run = runPreloaded(`const { Worker, isMainThread } = require('node:worker_threads');
      const resourceLimits = { maxOldGenerationSizeMb: 32 };
      if (isMainThread) new Worker(__filename, { resourceLimits }).on('error', () => {});
      else for (let list = null; ; ) list = { list, row: new Array(100).fill(0) };`);
    assert.equal(load(filesOf(run)[1]).ending.heap.limit, 32 * 2 ** 20);
  });

  it('is not put down to the heap after a heap snapshot', () => {
    const killed = runPreloaded(
      "require('node:v8').getHeapSnapshot(); process.kill(process.pid, 9);",
    );
    assert.deepEqual(load(filesOf(killed)[0]).ending, { how: 'killed' });
  });

  it("runs none of the program's code", async () => {
    const { stdout } = await startNode([
      '-r',
      REGISTER,
      '-e',
      `
      Error.prepareStackTrace = () => console.log('prepared');
      process.on('uncaughtException', () => process.exit(1));
      setTimeout(() => { throw Object.defineProperty(new Error(), 'message', { get: () => console.log('got') }); });`,
    ]).done;
    assert.equal(stdout, '');
  });

  it('of each worker is its own', async () => {
    const { traces } = await run(`const { Worker, workerData } = require('node:worker_threads');
      if (workerData === 1) process.exit(5);
      if (workerData === 2) throw new Error('alone');
      if (workerData === 3) setInterval(() => require('node:worker_threads').parentPort.postMessage(0), 5);
      if (!workerData) for (const workerData of [1, 2, 3, 4])
        new Worker(__filename, { workerData }).on('error', () => {}).on('message', function () { this.terminate(); });`);
    traces.sort((a, b) => a.info.threadId - b.info.threadId);
    assert.deepEqual(
      traces.map(({ ending }) => ending.how),
      ['finished', 'exit', 'error', 'killed', 'finished'],
    );
  });
});

const FINDINGS = {
  'an await that only an unreferenced timer could have ended': [
    `const sleep = (ms) => new Promise((resolve) => setTimeout(resolve, ms).unref());
    (async () => { await sleep(50_000); })();`,
    /^the await at app\.js:2 .*; only the 50,000 ms timer .*app\.js:1\) could have ended it/,
  ],
  'the same through timers/promises and a returned promise': [
    `const nap = async () => require('node:timers/promises').setTimeout(50_000, 0, { ref: false });
    (async () => { await nap(); })();`,
    /only the 50,000 ms timer .*app\.js:1\) could have ended it/,
  ],
  'the input of Promise.all that is left': [
    `const quick = new Promise(setImmediate);
    const never = new Promise(() => {});
    (async () => { await Promise.all([quick, never]); })();`,
    /it waited on a promise made at app\.js:2$/,
  ],
  'the event that settles a promise, among others': [
    `const source = new (require('node:events'))();
    (async () => { await new Promise((resolve, reject) => source.on('data', () => {}).on('end', resolve).on('error', reject)); })();`,
    /it waited on the 'end' event$/,
  ],
  "an await that shares a helper with another's timer": [
    `const call = (start) => new Promise((resolve) => start(resolve));
    call((done) => setTimeout(done, 50_000).unref());
    (async () => { await call(() => {}); })();`,
    /it waited on a promise made at app\.js:1/,
  ],
  'an await of a thenable, once': [
    '(async () => { await { then() {} }; })();',
    /^the await at app\.js:1 was still pending at exit; [^(]*$/,
  ],
  'a timer that process.exit cuts off': [
    'setInterval(() => {}, 9000); setTimeout(function save() {}, 9000); setTimeout(() => process.exit(1), 9000); process.exit();',
    /^process\.exit at app\.js:1 cut off the 9,000 ms timer save \(queued at app\.js:1\)$/,
  ],
  'a deadline that nobody cleared': [
    `new Promise((resolve, reject) => { setTimeout(reject, 900); setImmediate(resolve); });`,
    /^only the 900 ms timer .* kept the process alive/,
  ],
  'a request behind zlib, in a pool of one': [
    `require('node:zlib').brotliCompress(Buffer.from(Array.from({ length: 40_000 }, (_, i) => i * i).join()), () => {});
    setImmediate(() => require('node:fs').stat('.', () => {}));`,
    /^the fs request \(queued at app\.js:2\) waited .* 1 thread, behind the zlib request .*app\.js:1\)$/,
    { UV_THREADPOOL_SIZE: '1' },
  ],
};

describe('the finding of', { concurrency: 3 }, () => {
  for (const [name, [source, pattern, env]] of Object.entries(FINDINGS)) {
    it(name, async () => {
      const { findings, stderr } = await run(source, { env });
      assert.equal(findings.length, 1, stderr);
      assert.match(findings[0].message, pattern);
    });
  }
});

const HEALTHY = {
  'a script': `const fs = require('node:fs/promises');
    (async () => {
      await fs.writeFile('a', 'text');
      await fs.readFile('missing').catch(() => {});
      try { require('node:fs').stat(42, () => {}); } catch {}
      try { require('node:fs').watch('missing'); } catch {}
      require('node:child_process').spawn('no-such-program').on('error', () => {});
      await require('node:util').promisify(require('node:zlib').gzip)('text');
      new MessageChannel();
      process.on('SIGINT', () => {});
      await new Promise((resolve) => setTimeout(resolve, 300));
      console.log('done');
    })();`,
  'a timer that prints':
    "setImmediate(() => {}); setTimeout(() => process.stdout.write('.'), 1100);",
  'a pool that is made larger before its first use': `const { pbkdf2, randomBytes } = require('node:crypto');
    randomBytes(4); process.env.UV_THREADPOOL_SIZE = 8;
    for (let i = 0; i < 4; i++) pbkdf2('p', 's', 1e5, 32, 'sha256', () => {});
    pbkdf2('p', 's', 2e5, 32, 'sha256', () => {});`,
  'a batch that has the pool to itself': `for (let i = 0; i < 6; i++)
    require('node:crypto').pbkdf2('p', 's', 1e5, 32, 'sha256', () => {});`,
  'a server that shuts down on a signal, and exits': `const app = require(${JSON.stringify(path.join(ROOT, 'node_modules/fastify'))})();
    app.get('/', async () => 'ok');
    process.on('SIGTERM', () => app.close(() => process.exit(0)));
    app.listen({ port: 0, host: '127.0.0.1' }).then(async (url) => {
      await (await fetch(url, { signal: AbortSignal.timeout(9000) })).text();
      await new Promise((resolve) => require('node:http').get(url, (reply) => reply.resume().on('end', resolve)));
      app.server.closeAllConnections();
      setTimeout(() => process.kill(process.pid, 'SIGTERM'), 100);
    });`,
};

describe('nothing is pending and nothing is found in', { concurrency: 3 }, () => {
  for (const [name, source] of Object.entries(HEALTHY)) {
    it(name, async () => {
      const { trace, findings } = await run(source);
      assert.deepEqual([trace.pending(), findings], [[], []]);
    });
  }
});
