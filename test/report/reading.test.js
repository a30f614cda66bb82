'use strict';
// What a reader of the timeline sees is true and enough.

const assert = require('node:assert/strict');
const fs = require('node:fs');
const { describe, it } = require('node:test');
const { load } = require('../..');
const { CLI, ROOT, scratch, startNode, traceFiles } = require('../support/run');

/** Runs the command on these files. The first is the script, unless `args` has one. */
async function run(files, args = [Object.keys(files)[0]], input = '') {
  const { child, done } = startNode([CLI, ...args], { cwd: scratch(files) });
  child.stdin.end(input);
  const result = await done;
  assert.equal(result.status, 0, result.stderr);
  const traces = traceFiles(`${result.cwd}/.looptrace`).map(load);
  return { ...result, traces, trace: traces[0] };
}

/** The callback or task that made the mark. */
function stepOf(trace, label) {
  const open = [];
  for (const event of trace.events()) {
    open.length = event.depth;
    if (event.type === 'mark' && event.name === label) return open.at(-1);
    open.push(event);
  }
  assert.fail(`no mark ${label}`);
}

describe('the timeline', { concurrency: 3 }, () => {
  it("has an ES module's body as the user's, one cause from its timer", async () => {
    const { stderr, trace } = await run({
      'app.mjs':
        "console.log('body'); console.log('more'); setTimeout(() => console.log('timer')); await 0;",
    });
    const body = stepOf(trace, 'body');
    assert.deepEqual([body.internal, body.location.file.endsWith('/app.mjs')], [undefined, true]);
    assert.equal(stepOf(trace, 'timer').cause, body.id);
    assert.match(stderr, /\n +top level of app\.mjs.*\n +> body\n/);
  });

  it('has that of a module that is imported later', async () => {
    const files = {
      'app.js': "setImmediate(() => import('./late.mjs'));",
      'late.mjs': "console.log('body');",
    };
    assert.match((await run(files)).stderr, /> body +top level of late\.mjs/);
  });

  it('names a worker by its file and name, and a child by its script and parent', async () => {
    const { stderr, traces } = await run({
      'app.js': `const { Worker } = require('node:worker_threads');
        new Worker('./resize.js', { name: 'thumbs' });
        new Worker(require('node:url').pathToFileURL('index.mjs'));
        require('node:child_process').fork('job.js');`,
      'resize.js':
        "console.log('resizing'); new (require('node:worker_threads').Worker)('console.log(1)', { eval: true });",
      'index.mjs': "console.log('indexing');",
      'job.js': "console.log('working');",
    });
    assert.match(
      stderr,
      /^== resize\.js, pid \d+, worker 1 "thumbs"\n(.*\n){2} +script {2}resize\.js/m,
    );
    assert.match(stderr, /^== index\.mjs, pid \d+, worker 2$/m);
    assert.match(stderr, /^== pid \d+, worker 3$/m);
    assert.match(stderr, /^== job\.js, pid \d+, child of app\.js$/m);
    const { kind, internal } = stepOf(
      traces.find(({ info }) => info.threadId === 1),
      'resizing',
    );
    assert.deepEqual([kind, internal], ['script', undefined]);
  });

  it('gives a name that is right, or none', async () => {
    const { trace } = await run({
      'app.js': `const log = console.log;
        setTimeout({ ['com' + 'puted']() { log('method'); } }.computed);
        const table = {};
        table['a' + 'b'] = function () { log('assigned'); };
        setTimeout(table.ab);
        exports.save = function () { log('exported'); };
        setTimeout(exports.save);
        new Promise((_, reject) => setTimeout(reject, 5)).catch(() => {});`,
    });
    assert.deepEqual(
      ['method', 'assigned', 'exported'].map((label) => stepOf(trace, label).name),
      ['', '', 'exports.save'],
    );
    assert.equal(trace.events().find(({ delay }) => delay === 5).name, 'reject');
  });

  it('names the function inside the wrappers that keep an async context', async () => {
    const { trace } = await run({
      'app.js': `const { AsyncLocalStorage, AsyncResource } = require('node:async_hooks');
        setTimeout(AsyncResource.bind(function first() { console.log('a'); }));
        process.nextTick(AsyncLocalStorage.bind(AsyncResource.bind(function second() { console.log('b'); })));
        Promise.resolve().then(AsyncLocalStorage.bind(function third() { console.log('c'); }.bind(null)));
        setImmediate(AsyncResource.bind(new Proxy(() => console.log('d'), {})));
        setImmediate(AsyncResource.bind(function fourth() { console.log('e'); }, 'TYPE', {}).bind(null, run));
        const resource = new AsyncResource('TYPE');
        setImmediate(resource.runInAsyncScope.bind(resource), () => console.log('f'));
        function run() {}`,
    });
    assert.deepEqual(
      [...'abcdef'].map((label) => stepOf(trace, label).name),
      ['first', 'second', 'third', '', 'fourth', ''],
    );
  });

  it("does not put a dependency's await on the user's line", async () => {
    const { stderr } = await run({
      'app.js': `const wait = require('wait');
        (async () => { await wait(); console.log('done'); })();`,
      'node_modules/wait.js':
        'module.exports = async function wait() { await new Promise(setImmediate); };',
    });
    assert.match(stderr, /wait +awaited in wait\.js, from app\.js:2/);
    assert.match(
      stderr,
      /> done +awaited at app\.js:2, waited on the await in wait \(wait\.js, from app\.js:2\)/,
    );
  });

  it("explains the two steps in which a promise of the user's follows another", async () => {
    const { stderr } = await run({
      'app.js': `Promise.resolve().then(() => Promise.resolve(4)).then(console.log);
        Promise.resolve().then(() => console.log(1)).then(() => console.log(2)).then(() => console.log(3));
        setTimeout(() => require('node:fs/promises').readFile(__filename));`,
    });
    assert.match(
      stderr,
      /> 1.*\n.*1 of 2: the promise of app\.js:1 was .*\n +> 2.*\n.*2 of 2: .*\n +> 3.*\n +> 4/,
    );
    assert.equal(stderr.match(/promise adoption/g).length, 2);
  });

  it('points a late rejection at the line that rejected', async () => {
    const { trace } = await run({
      'app.js': `process.on('unhandledRejection', () => {}).on('rejectionHandled', () => {});
        const thrown = (async () => { await null;
          throw new Error('line 3'); })();
        const error = new Error('made here');
        const byHand = new Promise((_, reject) => setTimeout(() =>
          reject(error)));
        const atOnce = Promise.reject('line 7');
        const withError = Promise.reject(error);
        setTimeout(() => { for (const each of [thrown, byHand, atOnce, withError]) each.catch(() => {}); }, 30);`,
    });
    const late = trace.findings().filter(({ kind }) => kind === 'late-rejection');
    assert.deepEqual(late.map(({ location }) => location.line).sort(), [3, 6, 7, 8]);
  });

  it('uses its limit, and keeps marks before anything else', async () => {
    const { trace } = await run({
      'app.js': `let n = 0;
        (function step() { if (n++ < 70) setImmediate(() => { console.log('step', n); step(); }); })();`,
    });
    for (const limit of [300, 150, 90]) {
      const lines = trace.format({ limit }).split('\n');
      assert(Math.abs(lines.length - limit) < limit / 10, `${lines.length} of ${limit}`);
      const shown = lines.flatMap((line) => /^ +> step (\d+)/.exec(line)?.[1] ?? []).map(Number);
      assert.deepEqual(
        shown,
        Array.from({ length: 70 }, (_, index) => index + 1),
      );
    }
  });

  it('keeps to its limit when long lists lie inside a long list', async () => {
    const { trace } = await run({
      'app.js': `const { mark } = require('looptrace');
        for (let i = 0; i < 4; i++) setTimeout(() => { for (let j = 0; j < 500; j++) mark(i + ' ' + j); }, i * 5);`,
    });
    const text = trace.format();
    assert(Math.abs(text.split('\n').length - 300) < 45, text);
    for (let i = 0; i < 4; i++) assert.match(text, new RegExp(`> ${i} 0\n.*> ${i} 499\n`, 's'));
  });

  it('gives a slice its own length', async () => {
    const { trace } = await run({
      'app.js': `setTimeout(() => setImmediate(() => setImmediate(() => { console.log('here');
        setImmediate(() => setImmediate(() => setTimeout(() => {}, 200))); })), 200);`,
    });
    const { iteration, time } = trace.marks().next().value;
    const { start, end } = trace.slice({ iteration }).summary();
    assert(start <= time && time <= end);
    assert(start > trace.summary().start + 190 && end < trace.summary().end - 190);
  });

  it('marks a hole in the middle of a chain', async () => {
    const source = `let left = 200_000;
      function ping() { if (left-- > 0) process.nextTick(pong); }
      function pong() { process.nextTick(ping); }
      setImmediate(ping);`;
    const { stderr } = await run({ 'app.js': source }, ['--buffer=64KB', 'app.js']);
    assert.match(stderr, /ping.*events dropped from the middle of this: .*pong/s);
  });

  it('names each distinct victim once, with a count', async () => {
    const { trace } = await run({
      'app.js': `setTimeout(function hog() {
        for (let i = 0; i < 5; i++) setTimeout(function poll() {});
        setImmediate(function flush() {});
        for (const end = Date.now() + 150; Date.now() < end; );
      });`,
    });
    const { message } = trace
      .findings()
      .find((each) => each.message.startsWith('the 1 ms timer hog'));
    assert.equal(message.match(/poll/g).length, 1);
    assert.match(message, /immediate flush .*timer poll .* late, with 4 more like it/);
  });

  it('counts every like task that a chain held up', async () => {
    const { stderr } = await run({
      'app.js': `for (let i = 0; i < 50; i++) queueMicrotask(function held() {});
        queueMicrotask(function other() {});
        const end = Date.now() + 150;
        let left = 1000;
        (function spin() { for (let i = 0; i < 1e5; i++); if (--left > 0 || Date.now() < end) process.nextTick(spin); })();`,
    });
    assert.match(stderr, /held .*with 49 more like it.* other /);
  });

  it('shows each mark once at the edge of what it leaves out', async () => {
    const { trace } = await run({
      'app.js': `const { mark } = require('looptrace');
        let n = 0;
        (function step() { if (n < 200) (n % 3 ? process.nextTick : setImmediate)(step); mark('m' + n++); })();`,
    });
    const all = Array.from(trace.marks(), ({ label }) => label);
    for (let limit = 260; limit < 400; limit += 7)
      assert.deepEqual(trace.format({ limit }).match(/(?<=> )m\d+/g), all, `limit ${limit}`);
  });

  it('keeps an unhandled rejection beside one that is handled late', async () => {
    const { trace } = await run({
      'app.js': `process.on('unhandledRejection', () => {}).on('rejectionHandled', () => {});
        const late = Promise.reject(1);
        Promise.reject(2);
        setTimeout(() => late.catch(() => {}), 10);`,
    });
    const found = trace.findings().filter(({ kind }) => kind.endsWith('rejection'));
    assert.deepEqual(found.map(({ kind, location }) => `${kind} ${location.line}`).sort(), [
      'late-rejection 2',
      'unhandled-rejection 3',
    ]);
  });

  it('gives only the function of a thrown value that is no error', async () => {
    const { stderr } = await run({
      'app.js': `process.on('unhandledRejection', () => {});
        async function check() {
          throw 'bad'; }
        check();`,
    });
    assert.match(stderr, /a promise rejected in the function at app\.js:2 /);
  });

  it("tells the call of an async function from a builtin's promise", async () => {
    const { stderr } = await run({
      'app.js': `const never = new Promise(() => {});
        const gathered = Array.fromAsync([never]);
        (async function waiter() { await gathered; })();`,
    });
    assert.match(stderr, /await in waiter .* waited on a promise made at app\.js:2/);
  });

  for (const detail of ['drains', 'stacks']) {
    it(`finds an aborted drain at ${detail} only if work was queued`, async () => {
      const countOf = async (queueing) => {
        const source = `process.on('uncaughtException', () => {});
          for (const defer of [setTimeout, setImmediate]) defer(() => { ${queueing}; throw 1; });`;
        const { trace } = await run({ 'app.js': source }, ['--detail', detail, 'app.js']);
        return trace.findings().filter(({ kind }) => kind === 'aborted-drain').length;
      };
      assert.deepEqual([await countOf(''), await countOf('queueMicrotask(() => {})')], [0, 2]);
    });
  }

  it('tells the rejections of one line once, whatever the delays of its timers', async () => {
    const { trace } = await run({
      'app.js': `process.on('unhandledRejection', () => {});
        for (let delay = 1; delay <= 9; delay++) setTimeout(() => Promise.reject(new Error()), delay);`,
    });
    const found = trace.findings().filter(({ kind }) => kind === 'unhandled-rejection');
    assert.deepEqual(
      found.map(({ occurrences }) => occurrences),
      [9],
    );
  });

  it('tells apart two rejections that share an error', async () => {
    const { trace } = await run({
      'app.js': `process.on('unhandledRejection', () => {}).on('rejectionHandled', () => {});
        const error = new Error();
        const failAfter = (time) => Promise.all([new Promise((_, no) => setTimeout(no, time, error))]);
        const [a, b] = [failAfter(1), failAfter(5)];
        setTimeout(() => a.catch(() => {}), 30);
        setTimeout(() => b.catch(() => {}), 60);`,
    });
    assert.equal(trace.findings().filter(({ kind }) => kind === 'late-rejection').length, 2);
  });

  it("calls a method of the console by no name of the inspector's", async () => {
    const { trace } = await run({ 'app.js': "setTimeout(console.log, 1, 'logged');" });
    assert.equal(stepOf(trace, 'logged').name, 'console');
  });

  it('takes no name from the words around a function', async () => {
    const { trace } = await run({
      'app.js': `const retry = (fn) => setTimeout(fn);
        retry(() => console.log('option'), { times: 3 });
        exports.save = function () { console.log('export'); };
        retry(exports.save);`,
    });
    assert.ok(!stepOf(trace, 'option').name);
    assert.equal(stepOf(trace, 'export').name, 'exports.save');
  });

  it('names a DOMException, and an error whose listener threw', async () => {
    for (const [source, ending] of [
      ["throw new DOMException('late', 'TimeoutError');", /DOMException.*TimeoutError.*late/],
      [
        "process.on('uncaughtException', () => { throw 2; }); throw new RangeError('a');",
        /RangeError/,
      ],
    ]) {
      const { stderr } = await startNode([CLI, 'app.js'], { cwd: scratch({ 'app.js': source }) })
        .done;
      assert.match(stderr.match(/^ended: .*/m)[0], ending);
    }
  });

  it('keeps an aborted drain when a later rejection is fatal', async () => {
    const files = {
      'app.js': `process.once('uncaughtException', () => {});
        process.nextTick(() => { throw 1; });
        process.nextTick(() => {});
        setTimeout(() => Promise.reject(new Error('fatal')), 10);`,
    };
    const { stderr } = await startNode([CLI, 'app.js'], { cwd: scratch(files) }).done;
    assert.match(stderr, /^ *! .* threw.*ended: an uncaught error/ms);
  });

  it('says that following a promise is what took the extra steps', async () => {
    const { trace } = await run({
      'app.js': `(async () => Promise.resolve())().then(() => console.log('returned'));
        (async () => { await null; })().then(() => console.log('awaited'));`,
    });
    assert.match(trace.why('awaited', 'returned').explanation, /resolved with another/);
  });

  it('finds no difference between two calls of record but in their callers', async () => {
    const { stdout } = await run({
      'app.js': `const { diff, mark, record } = require('looptrace');
        async function job() { await null; mark('done'); }
        (async function main() {
          const [first, second] = [await record(job), await record(job)];
          const third = await new Promise((resolve) => setTimeout(function later() { resolve(record(job)); }));
          console.log(diff(first, second), diff(first, third));
        })();`,
    });
    assert.equal(stdout, 'null null\n');
  });
});

describe('the command', { concurrency: 3 }, () => {
  it('does not take code that starts a child for a launcher', async () => {
    const code = "console.log('own'); require('child_process').execSync('node -e 1')";
    const { stderr } = await run({}, ['--detail', 'drains', '-e', code]);
    assert.match(stderr, /> own/);
  });

  const SOURCE = 'setTimeout(function later() { console.log(process.argv.at(-1)); })';

  it('runs code and standard input', async () => {
    for (const [args, input] of [
      [['-e', SOURCE, 'x']],
      [['-', 'x'], SOURCE],
      [[], SOURCE.replace('process.argv.at(-1)', '"x"')],
    ]) {
      const { stdout, stderr } = await run({}, args, input);
      assert.equal(stdout, 'x\n');
      assert.match(stderr, /Timeout {2}later .*\n +> x\n/);
    }
    assert.equal((await run({}, ['-p', '-1'])).stdout, '-1\n');
  });

  for (const args of [['--watch'], ['--', process.execPath, '--watch-path=.']]) {
    it(`prints a timeline after each restart, with ${args.at(-1)}`, async () => {
      const { child, cwd, done, printed } = startNode([CLI, ...args, 'app.js'], {
        cwd: scratch({ 'app.js': "console.log('first');" }),
      });
      await printed(/> first/, 'stderr');
      // The watcher may not be watching yet.
      const editing = setInterval(
        () => fs.writeFileSync(`${cwd}/app.js`, "console.log('second');"),
        1000,
      );
      await printed(/> second/, 'stderr').finally(() => clearInterval(editing));
      child.kill('SIGINT');
      assert.equal((await done).stderr.match(/> first/g).length, 1);
    });
  }

  it('prints no timeline of a launcher', async () => {
    const files = { 'app.ts': 'const answer: number = 42; setTimeout(() => console.log(answer));' };
    const { stderr } = await run(files, ['--', `${ROOT}/node_modules/.bin/tsx`, 'app.ts']);
    assert.deepEqual(stderr.match(/^== \S+/gm), ['== app.ts,']);
  });
});
