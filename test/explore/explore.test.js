'use strict';
// `looptrace explore` finds a race of each kind, shrinks it, and names its two halves.

const assert = require('node:assert/strict');
const { once } = require('node:events');
const fs = require('node:fs');
const net = require('node:net');
const { describe, test } = require('node:test');
const { setTimeout: sleep } = require('node:timers/promises');
const { load } = require('../..');
const { Runs } = require('../../lib/explore/runs');
const { CLI, ROOT, cli, scratch, startNode, traceFiles } = require('../support/run');
const { SLOW_STAT, explore } = require('./support');

const FAIL_UNLESS = (ms) => `setTimeout(() => process.exit(globalThis.isDone ? 0 : 1), ${ms});`;

/** It is timed by the processor, so that it reads no clock and is as long on any machine. */
const WORK_20_MS = `const used = () => process.threadCpuUsage().user + process.threadCpuUsage().system;
  for (const end = used() + 20_000; used() < end; );`;

/** Gives a function that runs the program once, on the virtual clock and with no delay. */
function undelayed(words, cwd, { signal }) {
  const runs = new Runs({ words, isScript: true, cwd, root: cwd }, scratch(), { signal });
  return () => runs.run({ clock: 'virtual', skips: true, decisions: [] });
}

const RACES = {
  'a completion and a timer': [
    SLOW_STAT,
    /One delay is enough: 100 ms, of at most 500\.\n {2}The fs\.stat of load \(app\.js:2\) finishes 100 ms late,\n {2}after the 100 ms timer \(app\.js:4\) fires\./,
  ],
  'two effects on one file': [
    fs.readFileSync(`${ROOT}/docs/examples/flaky.js`, 'utf8'),
    /The fs\.rename of save \(app\.js:7\) takes effect \d+ ms late,\n {2}after the 2nd fs\.rename of save \(app\.js:7\) (takes effect|finishes)\.\n.*stems from the 50 ms timer \(app\.js:11\)/,
  ],
  'a request that Node makes in a later tick': [
    `require('node:fs').createReadStream(__filename).on('open', () => { isDone = true; });\n${FAIL_UNLESS(30)}`,
    /The fs\.open \(from app\.js:1\) finishes/,
  ],
  'a request that each run makes sooner than the one before': [
    `const fs = require('node:fs');
    fs.appendFileSync('runs', '.');
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 120 - 20 * fs.statSync('runs').size);
    fs.createReadStream(__filename).on('open', () => { isDone = true; });
    ${FAIL_UNLESS(30)}`,
    /The fs\.open \(from app\.js:4\) finishes/,
  ],
  'zlib and a timer': [
    `require('node:zlib').gzip('text', () => { isDone = true; });\n${FAIL_UNLESS(30)}`,
    /zlib work \(app\.js:1\) finishes/,
  ],
  'a socket and a timer': [
    `const net = require('node:net');
    const server = net.createServer((socket) => socket.write('hello')).listen(0, '127.0.0.1', () =>
      net.connect(server.address().port, '127.0.0.1').on('data', () => { isDone = true; }));
    ${FAIL_UNLESS(30)}`,
    /The (new connection \(from app\.js:2|incoming data \(app\.js:3)\) arrives \d+ ms late,\n {2}after the 30 ms timer \(app\.js:4\)/,
  ],
  'the reuse of a socket that its peer has closed': [
    `const http = require('node:http'), agent = new http.Agent({ keepAlive: true });
    const get = (then) => http.get({ host: '127.0.0.1', port: server.address().port, agent }, (res) => res.resume().on('end', then));
    const server = http.createServer((req, res) => { res.end(); setTimeout(() => req.socket.destroy(), 20); });
    server.listen(0, '127.0.0.1', () => get(() => setTimeout(get, 70, process.exit)));`,
    // A stall, after which both timers are due at once, is as good a cause.
    /The end of the stream of get \(app\.js:2\) arrives \d+ ms late,\n {2}after the 70 ms timer|The thread stalls for \d+ ms/,
  ],
  'a timeout and an immediate': [
    `setTimeout(() => { isDone = true; });\nsetImmediate(() => process.exit(globalThis.isDone ? 0 : 1));`,
    /So the immediate \(app\.js:2\) runs\n {2}before the 1 ms timer \(app\.js:1\) fires/,
  ],
  "a child's exit and its output": [
    `const child = require('node:child_process').spawn('echo', ['hi']);
    child.stdout.on('data', () => { isDone = true; });
    child.on('exit', () => process.exit(globalThis.isDone ? 0 : 1));`,
    /The incoming data \(app\.js:1\) arrives/,
  ],
  'a race inside a child': [
    `if (!process.send) require('node:child_process').fork(__filename).on('exit', process.exit);
    else { ${SLOW_STAT} }`,
    /fs\.stat of load \(app\.js:3\)[\s\S]*100 ms timer \(app\.js:5\)/,
  ],
  'a race inside a worker': [
    `const { Worker, isMainThread } = require('node:worker_threads');
    if (isMainThread) new Worker(__filename); else { ${SLOW_STAT} }`,
    /fs\.stat of load \(app\.js:3\)[\s\S]*100 ms timer \(app\.js:5\)/,
  ],
};

describe('it finds and explains', { concurrency: 2 }, () => {
  for (const [name, [source, expected]] of Object.entries(RACES)) {
    test(name, async () => {
      const { found, decisions, text } = await explore(source);
      assert.ok(found, text);
      assert.equal(decisions.length, 1, text);
      assert.match(text, expected);
    });
  }
});

test('the two traces part at the race', async () => {
  const { passed, failed, cwd, replays, message } = await explore(SLOW_STAT);
  assert.deepEqual([replays, message], [{ tried: 5, failed: 5 }, 'Error: not loaded']);
  const { status, stdout } = cli(['diff', passed, failed], { cwd });
  assert.equal(status, 1);
  assert.match(stdout, /^- the fs completion .*app\.js:2[\s\S]*^\+ the 100 ms timer/m);
});

test("the user's process comes first in the difference, before one that only reports", async () => {
  const runner = `const { status } = require('node:child_process').spawnSync(process.execPath, ['zapp.js']);
    console.log(status ? 'FAIL' : 'PASS');
    process.exitCode = status;`;
  const files = { 'node_modules/runner.js': runner, 'zapp.js': SLOW_STAT };
  const { passed, failed, cwd } = await explore(files, ['node_modules/runner.js']);
  assert.match(cli(['diff', passed, failed], { cwd }).stdout, /^== zapp\.js[\s\S]*^== runner\.js/m);
});

test('shrinking keeps to the failure that was found, and no delay exceeds --max-delay', async () => {
  const source = `const start = Date.now();
    require('node:fs').stat('.', () => {
      const took = Date.now() - start;
      if (took > 20) throw new Error(took > 150 ? 'very slow' : 'slow');
    });`;
  const { message, decisions } = await explore(source);
  const least = decisions.reduce((sum, decision) => sum + decision.least, 0);
  const limit = message.includes('very') ? 150 : 20;
  assert.ok(least > limit - 2 && least < limit + 6, `${message}: ${least}`);
  assert.equal(
    (await explore(SLOW_STAT, ['--max-delay', '10 ms', '--runs=10', 'app.js'])).found,
    false,
  );
});

test('the same seed gives the same search', async () => {
  const args = ['--jobs=2', '--max-delay=150', 'app.js'];
  const [one, two] = await Promise.all([1, 2].map(() => explore(SLOW_STAT, args)));
  assert.ok(one.found);
  assert.deepEqual([one.runs, one.decisions], [two.runs, two.decisions]);
});

test('a program that hangs under a delay is found, and its replay ends', async () => {
  const { message, schedule, cwd } = await explore(
    `const bus = new (require('node:events'))();
    const server = require('node:net').createServer().listen(0, '127.0.0.1');
    require('node:fs').stat('.', () => bus.once('stop', () => server.close()));
    setTimeout(() => bus.emit('stop'), 20);`,
    ['--timeout=3s', 'app.js'],
  );
  assert.match(message, /^it hangs/);
  const { status, stderr } = cli(['replay', schedule], { cwd });
  assert.equal(status, 124);
  assert.match(stderr, /the program hangs/);
});

test('a server outside is waited for in real time', async (context) => {
  const server = net.createServer((socket) => setTimeout(() => socket.end('reply'), 300));
  await once(server.listen(0, '127.0.0.1'), 'listening');
  context.after(() => server.close());
  const cwd = scratch({
    'app.js': `const limit = setTimeout(() => process.exit(1), 5000);
    require('node:net').connect(${server.address().port}, '127.0.0.1').resume().on('end', () => clearTimeout(limit));`,
  });
  // The command would hide a wrong skip, by trying again without any.
  const run = undelayed(['app.js'], cwd, context);
  const { status } = await run();
  assert.equal(status, 0);
});

test("collections do not move the clock, but the program's own wait does", async (context) => {
  const cwd = scratch({
    'app.js': `const start = performance.now();
    for (let left = 20; left > 0; left--) globalThis.kept = Array.from({ length: 20_000 }, () => ({}));
    gc();
    const worked = performance.now();
    Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 20);
    require('node:fs').writeFileSync('times', JSON.stringify([worked - start, performance.now() - worked]));`,
  });
  const run = undelayed(['--expose-gc', 'app.js'], cwd, context);
  // On a busy machine, either can really take much longer.
  for (let left = 20; ; left--) {
    await run();
    const [worked, slept] = JSON.parse(fs.readFileSync(`${cwd}/times`));
    if (worked < 1 && slept >= 20 && slept < 40) break;
    assert.ok(left > 0, `its work took ${worked} ms, and its sleep ${slept}`);
  }
});

test('a wait and a synchronous child take no less time than they sleep', async () => {
  const { text } = await explore(
    `for (let left = 20; left > 0; left--) {
      const start = performance.now();
      require('node:child_process').execFileSync('sleep', ['0.02']);
      const middle = performance.now();
      Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, 0.3);
      require('node:assert').ok(middle - start >= 20 && performance.now() - middle >= 0.3);
    }`,
    ['--runs=1', 'app.js'],
  );
  assert.match(text, /^no failure[^\n]*\n$/);
});

test('many short waits take no longer than they do', async () => {
  const { text } = await explore(
    `const cell = new Int32Array(new SharedArrayBuffer(4)), times = [];
    for (let left = 100; left > 0; left--) {
      const start = performance.now();
      Atomics.wait(cell, 0, 0, 0.05);
      times.push(performance.now() - start);
    }
    require('node:assert').ok(Math.min(...times) < 0.9);`,
    ['--runs=1', 'app.js'],
  );
  assert.match(text, /^no failure[^\n]*\n$/);
});

const WAITS = {
  'in a vm context': `const sleep = require('node:vm').runInNewContext(
    '(ms) => Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0, ms)');`,
  'for a pipe': `const { execSync, spawn } = require('node:child_process'), fs = require('node:fs');
    execSync('rm -f ask answer; mkfifo ask answer');
    const [ask, answer] = ['ask', 'answer'].map((name) => fs.openSync(name, 'r+'));
    spawn('sh', ['-c', 'read time; sleep $time; echo'], { stdio: [ask, answer, 'ignore'] }).unref();
    const sleep = (ms) => fs.writeSync(ask, ms / 1000 + '\\n') + fs.readSync(answer, Buffer.alloc(1));`,
};

for (const [name, prelude] of Object.entries(WAITS)) {
  test(`a wait ${name} moves the clock`, async (context) => {
    const cwd = scratch({
      'app.js': `${prelude}
      const start = performance.now();
      sleep(30);
      require('node:fs').writeFileSync('slept', String(performance.now() - start));`,
    });
    const run = undelayed(['app.js'], cwd, context);
    // A thread that is short of a core may find its wait over before it has blocked.
    for (let left = 5; ; left--) {
      await run();
      const slept = Number(fs.readFileSync(`${cwd}/slept`));
      if (slept >= 30) break;
      assert.ok(left > 0, `it slept ${slept} ms`);
    }
  });
}

test('a program that fails now and then by itself is not blamed on skipped time', async () => {
  const cwd = scratch({
    'app.js': `const fs = require('node:fs');
    fs.appendFileSync('runs', '.');
    setTimeout(() => { if ([2, 3, 4].includes(fs.statSync('runs').size)) throw new Error('chance'); }, 50);`,
  });
  const { stdout, stderr } = cli(['explore', '--seed=1', '--runs=2', 'app.js'], { cwd });
  assert.match(stdout + stderr, /fails with no delay at all, though not in every run/);
});

test('a failure that only skipped time brings about is no finding', async () => {
  const { found, text } = await explore(
    `const fs = require('node:fs');
    fs.readFile(__filename, () => {
      fs.writeFileSync('stamp', '');
      process.exitCode = Number(Date.now() - fs.statSync('stamp').mtimeMs > 100);
    });`,
    ['--runs=3', 'app.js'],
  );
  assert.equal(found, false);
  assert.match(text, /failed only while waits were skipped/);
});

test('such a failure does not hide a real one with the same message', async () => {
  const { found, text } = await explore(
    `const fs = require('node:fs');
    fs.appendFileSync('runs', '.');
    setTimeout(() => {
      fs.writeFileSync('stamp', '');
      const wasSkipped = Date.now() - fs.statSync('stamp').mtimeMs > 100;
      if (wasSkipped && fs.statSync('runs').size > 1) process.exitCode = 1;
    }, 200);
    fs.stat('.', () => { globalThis.isDone = true; });
    setTimeout(() => { if (!globalThis.isDone) process.exitCode = 1; }, 100);`,
  );
  assert.ok(found, text);
});

test('a program that needs its code to take time is explored on the real clock', async () => {
  const { text } = await explore(
    `const steps = Array.from({ length: 20 }, () => -performance.now() + performance.now());
    process.exitCode = Number(Math.min(...steps) < 5e-6);`,
    ['--runs=1', 'app.js'],
  );
  assert.match(text, /^no failure[\s\S]*the real clock was used/);
});

describe('it is not misled by', { concurrency: 2 }, () => {
  const ONCE_SLOW = (action) => `const fs = require('node:fs'), start = Date.now();
    fs.readFile(__filename, () => { if (Date.now() - start > 20) { ${action} } });`;
  const CASES = {
    'code that measures its own time': [
      ONCE_SLOW(`const before = performance.now();
        ${WORK_20_MS}
        if (performance.now() - before < 1) throw new Error('too quick');`),
      /^no failure[\s\S]*only while short code took no time/,
      ['--runs=1'],
    ],
    'files that Math.random named in an earlier run': [
      `require('node:fs').mkdirSync('made' + Math.random()); ${SLOW_STAT}`,
      /^failed in run.*\n {2}Error: not loaded/,
    ],
    'failures that never come again': [
      `const runs = require('node:fs').readdirSync('.').filter((name) => name.startsWith('ran')).length;
      require('node:fs').writeFileSync('ran' + runs, '');
      if (runs === 1) throw new Error('hiccup'); ${SLOW_STAT}`,
      /^failed in run.*\n {2}Error: not loaded/,
    ],
    "a timeout of the program's own that reads like a runner's": [
      `console.log('not ok 1 - a'); ${SLOW_STAT.replace('not loaded', 'Timeout of 100ms exceeded. For async')}`,
      /^failed in run/,
    ],
    'a busy call site in a dependency': [
      `const read = require('./node_modules/reader');
      async function warm() { for (let i = 0; i < 30; i++) await read(); }
      async function racy() { await read(); isDone = true; }
      warm().then(() => { racy(); ${FAIL_UNLESS(30)} });`,
      /fs\.stat of racy \(app\.js:3, through reader\.js:1\)/,
    ],
  };
  const reader =
    "module.exports = async () => { await null; await require('node:fs/promises').stat('.'); };";
  for (const [name, [source, expected, args = []]] of Object.entries(CASES)) {
    test(name, async () => {
      const files = { 'app.js': source, 'node_modules/reader.js': reader };
      assert.match((await explore(files, [...args, 'app.js'])).text, expected);
    });
  }
});

test('failed tests are read from long, indented output at once', () => {
  const { failedTests } = require('../../lib/explore/reports');
  const output = `\n\n  1) step\n${`${' '.repeat(16)}text\n`.repeat(40)}\n  2) suite\n       name:\n     Error: bad\n`;
  assert.deepEqual(failedTests(output), [{ test: 'suite name', message: 'Error: bad' }]);
});

describe('--flip', () => {
  const source = `require('node:fs').stat('.', () => { console.log('-read'); process.nextTick(console.log, 'tick'); });
    setTimeout(console.log, 20, 'timer');`;

  test('turns a race into the other order, and why suggests it', async () => {
    const cwd = scratch({ 'app.js': source });
    const { message, schedule } = await explore({}, ['--flip', 'timer', '-read', 'app.js'], {
      cwd,
    });
    assert.equal(message, '"timer" came before "-read"');
    assert.equal(
      cli(['replay', '--dir=replayed', schedule], { cwd }).stdout,
      'timer\n-read\ntick\n',
    );
    const why = (...labels) => cli(['why', 'replayed', '--', ...labels], { cwd }).stdout;
    assert.match(why('tick', 'timer'), /looptrace explore --flip timer tick app\.js\n$/);
    assert.doesNotMatch(why('tick', '-read'), /explore/);
  });

  test('counts a run that ends before the usual first line', async () => {
    const ending = source.replace(
      "console.log, 20, 'timer'",
      "() => process.exit(console.log('timer')), 20",
    );
    const { message } = await explore(ending, ['--flip', 'tick', 'timer', 'app.js']);
    assert.equal(message, '"timer" came before "tick", which never came');
  });

  test('reports no order that needs long code to take no time', async () => {
    const { found, text } = await explore(
      `const start = Date.now();
      require('node:fs').stat('.', () => {
        const isLate = Date.now() - start > 50;
        setTimeout(console.log, 4, 'first');
        if (isLate) { ${WORK_20_MS} }
        setTimeout(console.log, isLate ? 2 : 300, 'second');
      });`,
      ['--runs=3', '--flip', 'first', 'second', 'app.js'],
    );
    assert.equal(found, false, text);
    assert.match(text, /only while short code took no time/);
  });

  test('replays a flip of a whole line that a delay makes a part of others', async () => {
    const { schedule, cwd } = await explore(
      `let isClosing = false;
      require('node:fs').stat('.', () => console.log(isClosing ? 'saved late' : 'saved') ?? (isClosing && console.log('saved again')));
      setTimeout(() => { isClosing = true; console.log('closing'); }, 40);`,
      ['--flip', 'saved', 'closing', 'app.js'],
    );
    assert.match(cli(['replay', schedule], { cwd }).stderr, /"closing" came before "saved"/);
  });

  test('reports an order that changed once, and not again', async () => {
    const { found, text } = await explore(
      `const fs = require('node:fs');
      fs.appendFileSync('runs', '.');
      for (const line of fs.statSync('runs').size === 2 ? 'ba' : 'ab') console.log(line);`,
      ['--runs=2', '--flip', 'a', 'b', 'app.js'],
    );
    assert.ok(found);
    assert.match(
      text,
      /^failed in run 1 of 2, but not again under the same delays\n {2}"b" came before "a"\n\nreplay/,
    );
  });

  test('reports an order that changes with no delay', async () => {
    const { found, decisions, text } = await explore(
      `const fs = require('node:fs');
      for (const line of fs.existsSync('ran') ? 'ba' : 'ab') console.log(line);
      fs.writeFileSync('ran', '');`,
      ['--flip', 'a', 'b', 'app.js'],
    );
    assert.deepEqual([found, decisions], [true, []]);
    assert.match(text, /needs no delay at all\n {2}"b" came before "a"/);
  });

  test("takes part of a line, such as a logger's message, and why suggests that", async () => {
    const cwd = scratch({
      'app.js': `const log = (msg) => console.log(JSON.stringify({ level: 30, time: Date.now(), msg }));
        require('node:fs').stat('.', () => log('config read'));
        setTimeout(log, 20, 'server up');`,
    });
    const { message, failed } = await explore({}, ['--flip', 'config', 'server', 'app.js'], {
      cwd,
    });
    assert.equal(message, '"server" came before "config"');
    assert.match(
      cli(['why', failed, 'config', 'server'], { cwd }).stdout,
      /--flip server config app/,
    );
    const trace = load(traceFiles(failed)[0]);
    const [a, b] = Array.from(trace.marks(), ({ label }) => label);
    assert.match(trace.why(a, b).explanation, /--flip 'server up' 'config read' app/);
  });

  test('keeps a part to its line in a run where it fits others too', async () => {
    const source = `let isStale = false;
      setTimeout(() => { isStale = true; console.log('cached old by ' + process.pid); }, 40);
      require('node:fs').stat('.', () => { console.log('invalidated'); if (isStale) console.log('cached new'); });`;
    const { message, schedule, cwd } = await explore(source, [
      '--flip',
      'invalidated',
      'cached',
      'app.js',
    ]);
    assert.equal(message, '"cached" came before "invalidated"');
    assert.match(cli(['replay', schedule], { cwd }).stderr, /"cached" came before "invalidated"/);
  });

  test('keeps a part to its line even where a later line is just that part', async () => {
    const { found, text, cwd } = await explore(
      `let isLate = false;
      setTimeout(() => { isLate = true; }, 30);
      require('node:fs').stat('.', () => { console.log('unsaved'); console.log('closing'); if (isLate) { console.log('saved'); console.log('all saved'); require('node:fs').writeFileSync('late', ''); } });`,
      ['--runs=6', '--flip', 'saved', 'closing', 'app.js'],
    );
    assert.ok(fs.existsSync(`${cwd}/late`));
    assert.equal(found, false, text);
  });

  test('takes the last of the lines that a logger repeats, as replay does', async () => {
    const { message, schedule, cwd } = await explore(
      `const log = (msg) => console.log(JSON.stringify({ level: 30, time: Date.now(), msg }));
      let isSaved = false;
      log('saving');
      log('saving begun');
      require('node:fs').stat('.', () => { isSaved = true; });
      setTimeout(() => { log('closing'); if (!isSaved) log('saving'); }, 50);`,
      ['--flip', 'saving', 'closing', 'app.js'],
    );
    assert.equal(message, '"closing" came before "saving"');
    assert.match(cli(['replay', schedule], { cwd }).stderr, /"closing" came before "saving"/);
  });

  test('says how many runs lacked a mark', async () => {
    const { text } = await explore(
      `let isRead = false;
      require('node:fs').stat('.', () => { isRead = true; console.log('first'); });
      setTimeout(() => isRead ? console.log('second') : process.exit(1), 200);`,
      ['--runs=8', '--seed=1', '--flip', 'first', 'second', 'app.js'],
    );
    assert.match(text, /^no flip[\s\S]* runs? ended without one of the two marks/);
  });

  test('finds nothing for a fixed order', async () => {
    const { text } = await explore(source, ['--runs=6', '--flip', '-read', 'tick', 'app.js']);
    assert.match(text, /^no flip in 6 runs/);
  });
});

test('Ctrl-C reports what there is, and leaves no process behind', async () => {
  const cwd = scratch({
    'app.js': `const fs = require('node:fs');
    if (fs.existsSync('ran')) {
      const { pid } = require('node:child_process').spawn('sleep', ['60'], { detached: true });
      fs.writeFileSync('pids.tmp', [pid, process.pid].join());
      fs.renameSync('pids.tmp', 'pids');
    }
    fs.writeFileSync('ran', '');`,
  });
  const { child, done } = startNode([CLI, 'explore', '--timeout=1min', 'app.js'], { cwd });
  while (child.exitCode === null && !fs.existsSync(`${cwd}/pids`)) await sleep(10);
  child.kill('SIGINT');
  const { status, stdout } = await done;
  assert.deepEqual([status, stdout.split(',')[0]], [130, 'interrupted: no failure in 0 runs']);
  for (const pid of fs.readFileSync(`${cwd}/pids`, 'utf8').split(','))
    for (let tries = 0; fs.existsSync(`/proc/${pid}/cwd`); tries++) {
      assert.ok(tries < 500, `${pid} still runs`);
      await sleep(10);
    }
});

test('the self-test passes, and fails where the pool is out of its reach', () => {
  assert.match(cli(['doctor']).stdout, /^explore and replay can run/m);
  const cwd = scratch({ 'sync.js': "require('node:fs').stat = (_, done) => setImmediate(done);" });
  const env = { NODE_OPTIONS: `--require ${cwd}/sync.js` };
  assert.match(
    cli(['doctor'], { env }).stdout,
    /^explore and replay cannot run: Error: it ran stat 0,0/m,
  );
});

describe('it exits with 2 for', () => {
  const PLATFORM =
    'data:text/javascript,Object.defineProperty(process,"platform",{value:"darwin"})';
  const CASES = {
    'a program that fails with no delay': [
      ['fails.js'],
      /fails with no delay at all.*\n {2}Error: broken/,
    ],
    'a program that hangs with no delay': [
      ['--timeout=500', 'hangs.js'],
      /hangs with no delay at all/,
    ],
    'a label that never appears': [
      ['--flip', 'checked', 'chekced', 'app.js'],
      /no mark is labelled "chekced"; the nearest are "checked"/,
    ],
    'a folder that cannot be made': [['--dir=app.js/x', 'app.js'], /cannot write in app\.js\/x/],
    'one label': [['--flip', 'checked'], /--flip needs two labels/],
    'a bad option': [['--max-delay=0', 'app.js'], /--max-delay must be a time/],
    'a missing script': [['npm', 'test'], /use: looptrace explore -- npm test/],
    'a missing command': [['--', 'no-such-command'], /cannot run no-such-command: no such command/],
    'a command without Node': [['--', 'true'], /no Node process ran/],
    'another platform': [
      ['app.js'],
      /need Linux on x64 or arm64, and this is darwin/,
      ['--import', PLATFORM],
    ],
  };
  const cwd = scratch({
    'app.js': SLOW_STAT,
    'fails.js': "throw new Error('broken');",
    'hangs.js': 'setInterval(() => {}, 1000);',
  });
  for (const [name, [args, expected, flags = []]] of Object.entries(CASES)) {
    test(name, async () => {
      const env = { LOOPTRACE_ADDON: require('node-gyp-build').path(ROOT) };
      const command = [...flags, CLI, 'explore', '--json', ...args];
      const { status, stdout, stderr } = await startNode(command, { cwd, env }).done;
      assert.deepEqual([status, stdout], [2, '']);
      assert.match(stderr, expected);
    });
  }
});
